//! A set of bytes.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ByteSet([u64; 4]);

impl ByteSet {
    /// What `.` matches: all but the newline.
    pub const DOT: Self = Self([!(1 << b'\n'), !0, !0, !0]);

    pub const ALL: Self = Self([!0; 4]);

    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 == 1
    }

    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }

    /// What `[^...]` matches, which never includes the newline.
    pub fn negated(self) -> Self {
        Self(std::array::from_fn(|i| !self.0[i] & Self::DOT.0[i]))
    }

    pub fn with_both_cases(self) -> Self {
        let letters = (b'A'..=b'z').filter(|&b| b.is_ascii_alphabetic() && self.contains(b));
        self.union(letters.map(|letter| letter ^ 0x20).collect())
    }

    /// The set's member, if it has exactly one.
    pub fn only(&self) -> Option<u8> {
        let size: u32 = self.0.iter().map(|word| word.count_ones()).sum();
        (size == 1).then(|| (0..=255).find(|&byte| self.contains(byte)))?
    }
}

impl Extend<u8> for ByteSet {
    fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
        bytes.into_iter().for_each(|byte| self.insert(byte));
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = Self::default();
        set.extend(bytes);
        set
    }
}

//! Reads the parts of an ELF file that the comparison needs. Debug information is never read.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};
use object::{Endianness, ReadCache, SectionIndex};
use serde::{Deserialize, Serialize};

type Header = FileHeader64<Endianness>;

/// Why two links of a program can't be compared function by function.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
pub enum Incomparable {
    #[error("it is stripped")]
    Stripped,
    #[error("it is not for x86-64")]
    OtherProcessor,
    #[error("its code is not position-independent")]
    NotPositionIndependent,
    #[error("it is part of the C runtime")]
    Runtime,
    #[error("it can't be read: {0}")]
    Unreadable(String),
}

impl From<io::Error> for Incomparable {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<object::Error> for Incomparable {
    fn from(error: object::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

/// What a section is to the comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Code,
    /// The procedure linkage table.
    Stubs,
    Constant,
    Variable,
    /// Data that can be found without a reference to it, such as the list of initialisers.
    Startup,
    /// Unwind tables.
    Frames,
}

#[derive(Debug)]
pub struct Section {
    pub name: String,
    pub start: u64,
    pub end: u64,
    pub kind: Kind,
    /// At least while it is being loaded.
    pub is_writable: bool,
    /// Empty if the section starts out as zeros.
    pub bytes: Vec<u8>,
}

#[derive(Debug)]
pub struct Symbol {
    pub name: Box<[u8]>,
    pub start: u64,
    pub size: u64,
    pub kind: elf::SymbolType,
    pub is_defined: bool,
    pub is_weak: bool,
}

/// A word that the loader fills in.
#[derive(Debug)]
pub struct Relocation {
    pub at: u64,
    pub kind: elf::RelocationType,
    /// An index into the dynamic symbols; 0 for none.
    pub symbol: usize,
    /// `None` if it is in the word itself.
    pub addend: Option<i64>,
}

/// An open ELF file.
pub struct Elf {
    file: File,
    cache: ReadCache<File>,
    header: Header,
    endian: Endianness,
}

impl Elf {
    pub fn open(path: &Path) -> Result<Self, Incomparable> {
        let file = File::open(path)?;
        let cache = ReadCache::new(file.try_clone()?);
        let header = *Header::parse(&cache)?;
        Ok(Self {
            endian: header.endian()?,
            file,
            cache,
            header,
        })
    }

    /// The dynamic loader that it asks for.
    pub fn interpreter(&self) -> Result<Option<&[u8]>, Incomparable> {
        let segments = self.header.program_headers(self.endian, &self.cache)?;
        let paths = segments.iter();
        let mut paths = paths.filter_map(|s| s.interpreter(self.endian, &self.cache).transpose());
        Ok(paths.next().transpose()?)
    }

    /// Whether it is linked at a fixed address.
    pub fn is_fixed(&self) -> bool {
        self.header.e_type(self.endian) == elf::ET_EXEC
    }

    pub fn check_comparable(&self) -> Result<(), Incomparable> {
        if self.header.e_machine(self.endian) != elf::EM_X86_64 {
            Err(Incomparable::OtherProcessor)
        } else if self.find(elf::SHT_SYMTAB)?.is_none() {
            Err(Incomparable::Stripped)
        } else {
            Ok(())
        }
    }

    /// The sections that are loaded, without those that only the loader reads.
    pub fn sections(&self) -> Result<Vec<Section>, Incomparable> {
        let (table, mut sections) = (self.table()?, Vec::new());
        for header in table.iter() {
            let name = String::from_utf8_lossy(table.section_name(self.endian, header)?);
            if let Some(kind) = self.kind(header, &name) {
                let start = header.sh_addr(self.endian);
                sections.push(Section {
                    name: name.into_owned(),
                    start,
                    end: start.saturating_add(header.sh_size(self.endian)),
                    kind,
                    is_writable: header.sh_flags(self.endian).contains(elf::SHF_WRITE),
                    bytes: self.contents(header)?,
                });
            }
        }
        Ok(sections)
    }

    fn kind(&self, header: &SectionHeader64<Endianness>, name: &str) -> Option<Kind> {
        let has = |flag| header.sh_flags(self.endian).contains(flag);
        let is_for_the_loader = matches!(
            header.sh_type(self.endian),
            elf::SHT_NOTE
                | elf::SHT_DYNSYM
                | elf::SHT_STRTAB
                | elf::SHT_HASH
                | elf::SHT_GNU_HASH
                | elf::SHT_GNU_VERSYM
                | elf::SHT_GNU_VERDEF
                | elf::SHT_GNU_VERNEED
                | elf::SHT_RELA
                | elf::SHT_RELR
                | elf::SHT_DYNAMIC
        );
        if !has(elf::SHF_ALLOC) || is_for_the_loader || header.sh_size(self.endian) == 0 {
            return None;
        }
        Some(match name {
            ".tbss" | ".relro_padding" | ".eh_frame_hdr" | ".sframe" => return None,
            ".eh_frame" => Kind::Frames,
            ".plt" | ".plt.got" | ".plt.sec" | ".iplt" => Kind::Stubs,
            _ if has(elf::SHF_EXECINSTR) => Kind::Code,
            ".rodata" | ".data.rel.ro" | ".data.rel.ro.local" | ".bss.rel.ro" => Kind::Constant,
            ".got" | ".got.plt" | ".gcc_except_table" => Kind::Constant,
            ".data" | ".bss" => Kind::Variable,
            _ => Kind::Startup,
        })
    }

    /// The whole symbol table. There is none if the file is stripped.
    pub fn symbols(&self) -> Result<Vec<Symbol>, Incomparable> {
        self.symbol_table(elf::SHT_SYMTAB)
    }

    /// What the file exports and imports.
    pub fn dynamic_symbols(&self) -> Result<Vec<Symbol>, Incomparable> {
        self.symbol_table(elf::SHT_DYNSYM)
    }

    fn symbol_table(&self, kind: elf::SectionType) -> Result<Vec<Symbol>, Incomparable> {
        let Some(header) = self.find(kind)? else {
            return Ok(Vec::new());
        };
        let names = SectionIndex(header.sh_link(self.endian) as usize);
        let names = self.contents(self.table()?.section(names)?)?;
        let names = object::StringTable::<&[u8]>::new(&names);
        let entries: &[elf::Sym64<Endianness>] = header.data_as_array(self.endian, &self.cache)?;
        let symbol = |entry: &elf::Sym64<Endianness>| {
            Ok(Symbol {
                name: entry.name(self.endian, names)?.into(),
                start: entry.st_value(self.endian),
                size: entry.st_size(self.endian),
                kind: entry.st_type(),
                is_weak: entry.is_weak(),
                is_defined: !entry.is_undefined(self.endian) && !entry.is_absolute(self.endian),
            })
        };
        entries.iter().map(symbol).collect()
    }

    pub fn relocations(&self) -> Result<Vec<Relocation>, Incomparable> {
        let (endian, mut relocations) = (self.endian, Vec::new());
        let is_loaded = |h: &&SectionHeader64<_>| h.sh_flags(endian).contains(elf::SHF_ALLOC);
        for header in self.table()?.iter().filter(is_loaded) {
            if let Some((entries, _)) = header.rela(endian, &self.cache)? {
                relocations.extend(entries.iter().map(|entry| Relocation {
                    at: entry.r_offset(endian),
                    kind: entry.r_type(endian, false),
                    symbol: entry.r_sym(endian, false) as usize,
                    addend: Some(entry.r_addend(endian)),
                }));
            } else if let Some(packed) = header.relr(endian, &self.cache)? {
                relocations.extend(packed.map(|at| Relocation {
                    at,
                    kind: elf::R_X86_64_RELATIVE,
                    symbol: 0,
                    addend: None,
                }));
            }
        }
        Ok(relocations)
    }

    fn table(&self) -> Result<SectionTable<'_, Header, &ReadCache<File>>, Incomparable> {
        Ok(self.header.sections(self.endian, &self.cache)?)
    }

    fn find(
        &self,
        kind: elf::SectionType,
    ) -> Result<Option<&SectionHeader64<Endianness>>, Incomparable> {
        let mut headers = self.table()?.iter();
        Ok(headers.find(|header| header.sh_type(self.endian) == kind))
    }

    fn contents(&self, header: &SectionHeader64<Endianness>) -> io::Result<Vec<u8>> {
        let (offset, size) = header.file_range(self.endian).unwrap_or_default();
        if offset.saturating_add(size) > self.file.metadata()?.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = vec![0; size as usize];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }
}

//! A reference AMDGPU compiler for integer multiplies.

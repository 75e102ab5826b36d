//! Checks that the structs and codes which the host shares with kernels match their C++ definitions.
//!
//! [`mirrored!`] and [`codes!`] define the Rust side and describe it. [`Checks`] turns the descriptions into
//! `static_assert`s, which are appended to a header each time a program is compiled. So a mismatch stops the
//! build, whether it comes from our templates, from the user's overrides or from a hand edit of a folder.

use std::collections::BTreeMap;
use std::fmt::Write;

/// The threads of a GPU's warp.
pub const WARP_LANES: usize = 32;

pub struct Field {
    /// The C++ members that the field corresponds to: usually one, several of equal size for an array, and
    /// none for padding.
    pub members: &'static [&'static str],
    pub offset: usize,
    pub bytes: usize,
    pub is_double: bool,
}

pub trait Mirrored: Sized {
    const FIELDS: &[Field];
}

/// A constant's name in C++, and its value.
pub type Code = (&'static str, u64);

/// Defines structs with C's layout that implement [`Mirrored`]. A field has its own name in C++, unless
/// `=> ["member", ...]` follows its type.
macro_rules! mirrored {
    (@members $field:ident) => { &[stringify!($field)] };
    (@members $field:ident $members:tt) => { &$members };
    ($(
        $(#[$about:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$note:meta])* $access:vis $field:ident: $type:ty $(=> $members:tt)?,)*
        }
    )*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        $visibility struct $name {
            $($(#[$note])* $access $field: $type,)*
        }

        impl $crate::abi::Mirrored for $name {
            const FIELDS: &[$crate::abi::Field] = &[$($crate::abi::Field {
                members: $crate::abi::mirrored!(@members $field $($members)?),
                offset: std::mem::offset_of!($name, $field),
                bytes: size_of::<$type>(),
                is_double: matches!(stringify!($type).as_bytes(), b"f64"),
            }),*];
        }
    )*};
}

/// Defines constants, and a list of them as [`Code`]s. A constant has its own name in C++, unless `=> "name"`
/// follows its value.
macro_rules! codes {
    (@name $name:ident) => { stringify!($name) };
    (@name $name:ident $cpp_name:literal) => { $cpp_name };
    ($list:ident: $($(#[$note:meta])* $access:vis const $name:ident: $type:ty = $value:expr $(=> $cpp_name:literal)?;)*) => {
        $($(#[$note])* $access const $name: $type = $value;)*
        pub const $list: &[$crate::abi::Code] = &[$(
            ($crate::abi::codes!(@name $name $($cpp_name)?), { let value: $type = $value; value as _ })
        ),*];
    };
}

pub(crate) use {codes, mirrored};

/// NVRTC has no `offsetof`.
const PRELUDE: &str = "
#ifndef CF_OFFSET
#define CF_MEMBER(Struct, member) ((Struct*)0)->member
#ifdef __CUDACC_RTC__
#define CF_OFFSET(Struct, member) ((unsigned long long)__INTADDR__(&CF_MEMBER(Struct, member)))
#else
#define CF_OFFSET(Struct, member) __builtin_offsetof(Struct, member)
#endif
template <class> constexpr bool cf_is_double = false;
template <> constexpr bool cf_is_double<double> = true;
#endif
";

/// The assertions to append to one header. Names are looked up in the namespace `cf`.
pub struct Checks {
    header: &'static str,
    assertions: String,
    former_names: &'static [(&'static str, &'static str)],
}

impl Checks {
    pub fn of(header: &'static str) -> Self {
        Self { header, assertions: String::new(), former_names: &[] }
    }

    /// For a folder of format 1, makes the checks that follow use that format's C++ names. Each pair is the
    /// present name of a struct, member or code, and its name in format 1.
    pub fn renamed_since_format_1(self, format: u64, names: &'static [(&'static str, &'static str)]) -> Self {
        Self { former_names: if format < 2 { names } else { &[] }, ..self }
    }

    fn stored_name<'a>(&self, name: &'a str) -> &'a str {
        self.former_names.iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1)
    }

    /// Asserts that the C++ struct `name` has the members and the size of `T`.
    pub fn twin<T: Mirrored>(self, name: &str) -> Self {
        self.members(name, T::FIELDS).size(name, size_of::<T>())
    }

    /// Like [`Self::twin`], for a struct that grew in folder format 2. `first_new` is the first field that it gained.
    pub fn grown_twin<T: Mirrored>(self, name: &str, format: u64, first_new: &str) -> Self {
        match T::FIELDS.iter().position(|field| field.members == [first_new]).filter(|_| format < 2) {
            Some(new) => self.members(name, &T::FIELDS[..new]).size(name, T::FIELDS[new].offset),
            None => self.twin::<T>(name),
        }
    }

    /// Asserts that the C++ struct `name` has the members of `T`, and then only `arrays`, whose sizes depend on the
    /// model or the folder's format.
    pub fn head<T: Mirrored>(mut self, name: &str, arrays: &[&str]) -> Self {
        let mut end = size_of::<T>().to_string();
        for array in arrays {
            let array = self.stored_name(array);
            let offset = format!("CF_OFFSET({name}, {array})");
            self.require(&format!("{offset} == {end}"), &format!("{name}::{array} in its original place"));
            end = format!("{offset} + sizeof(CF_MEMBER({name}, {array}))");
        }
        self.require(&format!("sizeof({name}) == {end}"), &format!("{name} to have no further members"));
        self.members(name, T::FIELDS)
    }

    pub fn size(mut self, name: &str, bytes: usize) -> Self {
        let name = self.stored_name(name);
        self.require(&format!("sizeof({name}) == {bytes}"), &format!("{name} to have {bytes} bytes"));
        self
    }

    pub fn codes<'a>(mut self, codes: impl IntoIterator<Item = &'a Code>) -> Self {
        for (name, value) in codes {
            let name = self.stored_name(name);
            self.require(&format!("u64({name}) == {value}ull"), &format!("{name} to be {value}"));
        }
        self
    }

    fn members(mut self, name: &str, fields: &[Field]) -> Self {
        let name = self.stored_name(name);
        for &Field { members, offset, bytes, is_double } in fields {
            for (index, member) in members.iter().enumerate() {
                let (member, bytes) = (self.stored_name(member), bytes / members.len());
                let (offset, value) = (offset + index * bytes, format!("CF_MEMBER({name}, {member})"));
                let kind = if is_double { "a double" } else { &format!("{bytes} bytes that are no double") };
                self.require(
                    &format!(
                        "CF_OFFSET({name}, {member}) == {offset} && sizeof({value}) == {bytes} \
                         && cf_is_double<decltype({value})> == {is_double}"
                    ),
                    &format!("{name}::{member} at byte {offset}, as {kind}"),
                );
            }
        }
        self
    }

    fn require(&mut self, condition: &str, expected: &str) {
        let _ = writeln!(self.assertions, "static_assert({condition}, \"Cytoforge expects {expected}\");");
    }
}

/// `files`, with each of the checks at the end of its header if the program has that header.
pub fn with_checks(
    files: &BTreeMap<String, String>,
    all: impl IntoIterator<Item = Checks>,
) -> BTreeMap<String, String> {
    let mut files = files.clone();
    for Checks { header, assertions, .. } in all {
        if let Some(text) = files.get_mut(header) {
            let _ =
                write!(text, "\n\n#line 1 \"checks of {header}\"{PRELUDE}namespace cf {{\n{assertions}}}\n");
        }
    }
    files
}

//! Holds `abi/` and the kernels' definitions to the `abi!` declarations, as part of the crate's
//! unit tests. With `APEXZ_WRITE_ABI` set, it writes `abi/` instead of checking it.

use std::fmt::Display;
use std::path::Path;
use std::{env, fs};

/// A struct's name and size, and the name, type and offset of each field.
pub(crate) struct Layout {
    pub(crate) name: &'static str,
    pub(crate) size: usize,
    pub(crate) fields: Vec<(&'static str, &'static str, usize)>,
}

macro_rules! layout {
    ($name:ident { $($field:ident: $type:ty),* }) => {
        $crate::export::Layout {
            name: stringify!($name),
            size: size_of::<$name>(),
            fields: vec![
                $((stringify!($field), stringify!($type), std::mem::offset_of!($name, $field))),*
            ],
        }
    };
}
pub(crate) use layout;

impl Layout {
    fn condition(&self, size: &str, offset_of: &str) -> String {
        let offset =
            |(field, _, at): &_| format!(" && {offset_of}({}, {field}) == {at}", self.name);
        format!("{size} == {}{}", self.size, String::from_iter(self.fields.iter().map(offset)))
    }

    fn declarations(&self) -> Vec<String> {
        self.fields.iter().map(|(name, rust_type, _)| declaration(name, rust_type)).collect()
    }
}

/// Declares `name` in C++.
fn declaration(name: &str, rust_type: &str) -> String {
    let inside = |open, close| rust_type.strip_prefix(open)?.strip_suffix(close);
    if let Some((element, len)) = inside("[", "]").and_then(|array| array.split_once("; ")) {
        format!("{element} {name}[{len}]")
    } else if let Some(target) = inside("ConstPtr<", ">") {
        format!("const {target}* {name}")
    } else if let Some(target) = inside("Ptr<", ">") {
        format!("{target}* {name}")
    } else {
        format!("{} {name}", if rust_type == "usize" { "u32" } else { rust_type })
    }
}

/// The two files of one folder of kernels, as they should be.
pub(crate) struct Export {
    folder: &'static str,
    header: String,
    assertions: String,
}

impl Export {
    pub(crate) fn new(folder: &'static str, uses: &[&str]) -> Self {
        let note =
            format!("// Written by kernels/build from src/{folder}/abi.rs, which explains it.\n");
        let mut header =
            format!("{note}#pragma once\n#include <cstddef>\n#include \"common/warp.cuh\"\n");
        header.extend(uses.iter().map(|used| format!("#include \"abi/{used}.cuh\"\n")));
        Self { folder, header, assertions: note }
    }

    pub(crate) fn constant(&mut self, name: &str, rust_type: &str, value: impl Display) {
        let is_enum = rust_type.starts_with(char::is_uppercase);
        let value = if is_enum { format!("{rust_type}({value}u)") } else { format!("{value}u") };
        self.header += &format!("constexpr {} = {value};\n", declaration(name, rust_type));
    }

    pub(crate) fn enumeration(&mut self, name: &str, repr: &str, all: &[(&str, impl Display)]) {
        let variants = Vec::from_iter(all.iter().map(|(name, code)| format!("{name} = {code}u")));
        self.header += &format!("enum {name} : {repr} {{ {} }};\n", variants.join(", "));
    }

    pub(crate) fn structure(&mut self, layout: &Layout) {
        let (name, fields) = (layout.name, layout.declarations().join("; "));
        let condition = layout.condition(&format!("sizeof({name})"), "offsetof");
        self.header += &format!("struct {name} {{ {fields}; }};\nstatic_assert({condition});\n");
        self.pin(layout);
    }

    /// Each of `kernels` is a source file and a name. The compiler cannot check them, since it
    /// would not notice two parameters of one type changing places.
    pub(crate) fn kernels(&mut self, arguments: &Layout, kernels: &[(&str, &str)]) {
        let words = |text: &str| {
            let is_qualifier =
                |word: &&str| ["const", "__grid_constant__", "__restrict__"].contains(word);
            Vec::from_iter(text.split_whitespace().filter(|word| !is_qualifier(word))).join(" ")
        };
        for (file, name) in kernels {
            let source = fs::read_to_string(root().join(format!("kernels/{file}.cu"))).unwrap();
            let parameters = source.split("__global__").skip(1).find_map(|definition| {
                let (_, rest) = definition.split_once('{')?.0.split_once(&format!(" {name}("))?;
                Some(words(rest.split_once(')')?.0))
            });
            let declared = words(&arguments.declarations().join(", "));
            assert_eq!(parameters, Some(declared), "the parameters of {name} in {file}.cu");
        }
        self.pin(arguments);
    }

    fn pin(&mut self, layout: &Layout) {
        let size = format!("size_of::<{}>()", layout.name);
        let condition = layout.condition(&size, "std::mem::offset_of!");
        self.assertions += &format!("const _: () = assert!({condition}, \"run kernels/build\");\n");
    }

    pub(crate) fn finish(self) {
        for (extension, text) in [("cuh", self.header), ("rs", self.assertions)] {
            let path = root().join(format!("abi/{}.{extension}", self.folder));
            if env::var_os("APEXZ_WRITE_ABI").is_some() {
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(&path, &text).unwrap();
            }
            let is_current = fs::read_to_string(&path).is_ok_and(|found| found == text);
            assert!(is_current, "{} is stale; run gpu-ext/kernels/build", path.display());
        }
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

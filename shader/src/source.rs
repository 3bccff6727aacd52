//! The text that naga reads, and where each part of it came from.

use std::ops::Range;

use crate::error::{Location, ShaderError};
use crate::scan;

/// A file of WGSL or WESL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct File {
    /// What messages call it.
    pub name: String,
    /// Its content.
    pub text: String,
}

/// A byte of one of the files.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub file: usize,
    pub offset: usize,
}

/// One WGSL module, made of files.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub(crate) text: String,
    pub(crate) files: Vec<File>,
    /// Offsets in the text, in order. The bytes from each one on follow those from its origin.
    pub(crate) anchors: Vec<(usize, Origin)>,
    /// Each imported declaration's name in the text, and in its own file.
    pub(crate) renamed: Vec<(String, String)>,
}

impl Source {
    /// The files one after another.
    pub fn joined(files: impl IntoIterator<Item = File>) -> Self {
        let mut source = Self::default();
        files.into_iter().for_each(|file| source.append(file));
        source
    }

    /// Adds a file at the end.
    pub(crate) fn append(&mut self, file: File) {
        self.anchors.push((self.text.len(), Origin { file: self.files.len(), offset: 0 }));
        self.text.push_str(&file.text);
        self.text.push('\n');
        self.files.push(file);
    }

    /// Adds a part of the text of a source that has the same files.
    pub(crate) fn copy_from(&mut self, source: &Self, part: Range<usize>) {
        let [first, last] =
            [part.start + 1, part.end].map(|at| source.anchors.partition_point(|&(start, _)| start < at));
        let inside = source.anchors[first..last.max(first)].iter().copied();
        let anchors = [(part.start, source.origin(part.start))].into_iter().chain(inside);
        self.anchors.extend(anchors.map(|(start, origin)| (start - part.start + self.text.len(), origin)));
        self.text.push_str(&source.text[part]);
    }

    /// Whether any of its files has this word.
    pub fn mentions(&self, word: &str) -> bool {
        self.files.iter().any(|file| file.text.split(is_boundary).any(|own| own == word))
    }

    /// The whole WGSL.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn origin(&self, offset: usize) -> Origin {
        let anchor = self.anchors.partition_point(|&(start, _)| start <= offset).checked_sub(1);
        anchor.map(|index| self.anchors[index]).map_or(Origin { file: 0, offset: 0 }, |(start, origin)| Origin {
            offset: origin.offset + offset - start,
            ..origin
        })
    }

    /// Where a byte of the text was written.
    pub(crate) fn locate(&self, offset: usize) -> Location {
        let Origin { file, offset } = self.origin(offset);
        self.files.get(file).map_or(Location { file: String::new(), line: 1, column: 1 }, |file| file.locate(offset))
    }

    pub(crate) fn error(&self, offset: usize, message: impl Into<String>) -> ShaderError {
        ShaderError { location: self.locate(offset), message: message.into() }
    }

    /// Refuses a text of more than so many bytes, or one that nests too deeply for a parser.
    pub(crate) fn check(&self, limit: usize, declarations: &mut usize) -> Result<(), ShaderError> {
        let bytes = self.text.len();
        if bytes > limit {
            return Err(self.error(0, format!("{bytes} bytes of WGSL is past the limit of {limit}")));
        }
        scan::too_deep(&self.text, declarations).map_or(Ok(()), |(offset, cause)| Err(self.error(offset, cause)))
    }

    /// Where each name is in `fn name(`.
    pub(crate) fn function_offsets<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<usize> {
        let code = scan::without_comments(&self.text);
        let offset = |name: &str| {
            let is_declared = |&at: &usize| {
                code[..at].trim_ascii_end().ends_with(b"fn")
                    && code[at + name.len()..].trim_ascii_start().starts_with(b"(")
            };
            self.text.match_indices(name).map(|(at, _)| at).find(is_declared).unwrap_or(0)
        };
        names.map(offset).collect()
    }

    /// What the user calls a declaration.
    pub(crate) fn written_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.renamed.iter().find(|(mangled, _)| mangled == name).map_or(name, |(_, written)| written)
    }
}

impl File {
    /// A copy in which a name is spelt differently; `None` if it has no such name.
    pub(crate) fn without_name(&self, name: &str) -> Option<Self> {
        let respell = |piece: &str| match piece.trim_end_matches(is_boundary) == name {
            true => format!("diptych_{piece}"),
            false => piece.into(),
        };
        let text: String = self.text.split_inclusive(is_boundary).map(respell).collect();
        (text != self.text).then(|| Self { name: self.name.clone(), text })
    }

    pub(crate) fn locate(&self, offset: usize) -> Location {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        Location { file: self.name.clone(), line: before.matches('\n').count() + 1, column: line.chars().count() + 1 }
    }
}

fn is_boundary(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '_'
}

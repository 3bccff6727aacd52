//! Reading a shader's files, with those that it imports.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use assets::error::{Fault, SceneError, invalid};
use assets::id::AssetId;
use assets::limits;
use assets::source::{self, AssetSource, Input};
use shader::{File, Modules, Shader, Source};
use shared_math::custom::Registry;

use crate::settings::in_shader;

/// What WESL calls a shader's own package.
const OWN_PACKAGE: &str = "package";
/// What messages call the exported formulas.
pub const LIBRARY_FILE: &str = "diptych.wgsl";

/// All that a module's text depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShaderFiles {
    /// The scene, from which the paths start.
    pub scene: AssetId,
    pub paths: Vec<String>,
    pub features: BTreeMap<String, bool>,
    pub packages: BTreeMap<String, String>,
    /// Whether it may call what `diptych wgsl` exports.
    pub has_library: bool,
}

struct Reader<'a> {
    source: &'a dyn AssetSource,
    files: &'a ShaderFiles,
    inputs: RefCell<Vec<Input>>,
}

impl ShaderFiles {
    pub fn load(&self, source: &dyn AssetSource, registry: &Registry) -> Result<(Shader, Vec<Input>), SceneError> {
        let fault = |error| match error {
            shader::StackError::NoThread(_) => Fault::OutOfMemory(error.to_string()),
            shader::StackError::Panicked => invalid!("{error} on {}", self.paths.join(", ")),
        };
        shader::on_large_stack(|| self.parse(source, registry)).map_err(|error| fault(error).in_file(&self.scene))?
    }

    fn parse(&self, source: &dyn AssetSource, registry: &Registry) -> Result<(Shader, Vec<Input>), SceneError> {
        let reader = Reader { source, files: self, inputs: RefCell::default() };
        let mut text = Source::joined(self.paths.iter().map(|path| reader.file(path)).collect::<Result<Vec<_>, _>>()?);
        if text.is_wesl() {
            text = text.resolved(&self.features, &reader).map_err(in_shader)?;
        }
        let shader = match self.has_library {
            true => Shader::with_library(
                &text,
                File { name: LIBRARY_FILE.into(), text: shared_math::library::wgsl(registry) },
            ),
            false => Shader::new(text),
        };
        Ok((shader.map_err(in_shader)?, reader.inputs.into_inner()))
    }

    /// The folder of a package. That of the shader's own is by default the one that it lies in.
    fn folder_of(&self, package: &str) -> Option<&Path> {
        let own = || Path::new(&self.paths[0]).parent().filter(|_| package == OWN_PACKAGE);
        self.packages.get(package).map(Path::new).or_else(own)
    }
}

impl Reader<'_> {
    /// The hash is that of the text, so that a checkout with other line endings has the same.
    fn file(&self, path: &str) -> Result<File, SceneError> {
        let id = self.source.resolve(&self.files.scene, path).named_in(&self.files.scene);
        let bytes = source::read(self.source, &id)?;
        limits::check(bytes.len(), shader::limits::SOURCE_BYTES as u64, "bytes of WGSL")
            .map_err(|fault| fault.in_file(&id))?;
        let text = str::from_utf8(&bytes).map_err(|error| invalid!("it must be UTF-8 text: {error}").in_file(&id))?;
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
        self.inputs.borrow_mut().push((id.clone(), source::hash(text.as_bytes())));
        Ok(File { name: id.to_string(), text })
    }
}

impl Modules for Reader<'_> {
    fn own_path(&self) -> Vec<String> {
        let file = Path::new(&self.files.paths[0]).with_extension("");
        let root = self.files.folder_of(OWN_PACKAGE).map(|root| root.strip_prefix(".").unwrap_or(root));
        let below = root.and_then(|root| file.strip_prefix(root).ok()).or(file.file_name().map(Path::new));
        below.into_iter().flatten().map(|part| part.to_string_lossy().into()).collect()
    }

    fn read(&self, package: &str, path: &[String]) -> Result<File, String> {
        let folder = self.files.folder_of(package).ok_or_else(|| format!("give its folder as `packages.{package}`"))?;
        let stem = folder.join(if path.is_empty() { OWN_PACKAGE.into() } else { path.join("/") });
        let read = |extension| self.file(&format!("{}.{extension}", stem.to_string_lossy()));
        let found = read("wesl").or_else(|error| match &error.fault {
            Fault::Unreadable(cause) if cause.kind() == ErrorKind::NotFound => read("wgsl"),
            _ => Err(error),
        });
        found.map_err(|error| error.to_string())
    }
}

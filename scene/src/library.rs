//! Loading assets once, and keeping them for the scenes that follow.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use assets::error::{Fault, SceneError, invalid};
use assets::font::Font;
use assets::id::AssetId;
use assets::image::{Image, MipChain, Usage};
use assets::job;
use assets::model::{Model, Shape, Summary};
use assets::source::{self, AssetSource, Input};
use assets::threads::on_idle_pool;
use assets::uploads::Uploads;
use lru::LruCache;
use parking_lot::Mutex;
use rayon::prelude::*;
use shader::Shader;
use shared_math::custom::Registry;

use crate::environment::EnvironmentMap;
use crate::shader_files::ShaderFiles;

/// Assets that the last scene did not use are dropped, oldest first, once they hold more than this.
const SPARE_BYTES: usize = 512 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Request {
    Model(AssetId),
    Shape(Shape),
    Texture(AssetId, Usage),
    Environment(AssetId),
    Studio,
    Font(AssetId),
    Shader(ShaderFiles),
    /// What a particle without a texture shows.
    Disc,
}

#[derive(Clone)]
pub(crate) enum Content {
    Model(Arc<Model>),
    Texture(Arc<MipChain>),
    Environment(Arc<EnvironmentMap>),
    Font(Font),
    Shader(Arc<Shader>),
}

pub(crate) struct Asset {
    pub content: Content,
    pub inputs: Vec<Input>,
    /// Each starts with the name of its file.
    pub warnings: Vec<String>,
    bytes: usize,
}

type Cache = LruCache<Request, Arc<Asset>>;

/// Reads assets from a source, and shares them between scenes. It does not notice when a file changes.
#[derive(Clone)]
pub struct Library {
    source: Arc<dyn AssetSource>,
    registry: Registry,
    is_strict: bool,
    on_environment: fn(&EnvironmentMap),
    cache: Arc<Mutex<Cache>>,
    /// What jobs are loading now.
    claimed: Arc<Mutex<HashSet<Request>>>,
    /// The library that it was made from, which lends it what is built in.
    shared: Option<Arc<Library>>,
    /// If it has files in front of that one's, those. It then borrows all other assets too.
    uploads: Option<Arc<Uploads>>,
}

/// Assets that one job is loading for all.
struct Claim<'a> {
    library: &'a Library,
    requests: Vec<&'a Request>,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut claimed = self.library.claimed.lock();
        self.requests.iter().for_each(|request| _ = claimed.remove(request));
    }
}

impl Library {
    /// An empty library.
    pub fn new(source: impl AssetSource + 'static) -> Self {
        Self {
            source: Arc::new(source),
            registry: Registry::new(),
            is_strict: false,
            on_environment: |_| {},
            cache: Mutex::new(Cache::unbounded()).into(),
            claimed: Arc::default(),
            shared: None,
            uploads: None,
        }
    }

    /// One that also has these files, by name. What is loaded from them is its own, and goes when it does.
    #[must_use]
    pub fn with_files(&self, files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Self {
        let uploads = Arc::new(Uploads::new(files, self.source.clone()));
        self.derived(uploads.clone(), Some(uploads))
    }

    /// One like it that reads every file anew, from this source. They share what is built in.
    #[must_use]
    pub fn with_source(&self, source: impl AssetSource + 'static) -> Self {
        self.derived(Arc::new(source), None)
    }

    fn derived(&self, source: Arc<dyn AssetSource>, uploads: Option<Arc<Uploads>>) -> Self {
        let cache = Mutex::new(Cache::unbounded()).into();
        Self { source, cache, claimed: Arc::default(), shared: Some(self.clone().into()), uploads, ..self.clone() }
    }

    /// Drops all that it has loaded from this asset, so that the next scene or prefab reads it again.
    pub fn forget(&self, id: &AssetId) {
        let mut cache = self.cache.lock();
        let stale = cache.iter().filter(|(_, asset)| asset.inputs.iter().any(|(input, _)| input == id));
        for request in Vec::from_iter(stale.map(|(request, _)| request.clone())) {
            cache.pop(&request);
        }
        self.shared.iter().for_each(|shared| shared.forget(id));
    }

    /// Lets its scenes use these effects and material programs.
    #[must_use]
    pub fn with_registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// Makes it refuse invalid files that it would otherwise repair, with a warning.
    #[must_use]
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Calls `prepare` on each environment as it is loaded, in parallel with the loading of other assets.
    #[doc(hidden)]
    #[must_use]
    pub fn preparing_environments(self, prepare: fn(&EnvironmentMap)) -> Self {
        Self { on_environment: prepare, ..self }
    }

    /// Its effects and material programs.
    #[doc(hidden)]
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Where its assets come from.
    pub fn source(&self) -> &dyn AssetSource {
        &*self.source
    }

    /// What a model holds, and the warnings about it.
    #[doc(hidden)]
    pub fn summarize(&self, model: &AssetId) -> Result<(Summary, Vec<String>), SceneError> {
        let asset = self.get(&Request::Model(model.clone()))?;
        let Content::Model(model) = &asset.content else { unreachable!("a request for a model gives one") };
        Ok((model.summary(), [&model.repairs[..], &model.warnings].concat()))
    }

    /// Marks a new scene's assets as recently used, and evicts others past the budget. `requests` has no duplicates.
    pub(crate) fn begin_scene(&self, requests: &[Request]) {
        self.shared.iter().for_each(|shared| shared.begin_scene(requests));
        let mut cache = self.cache.lock();
        let needed = requests.iter().filter(|request| cache.get(request).is_some()).count();
        let mut spare_bytes: usize = cache.iter().skip(needed).map(|(_, asset)| asset.bytes).sum();
        while spare_bytes > SPARE_BYTES
            && let Some((_, oldest)) = cache.pop_lru()
        {
            spare_bytes -= oldest.bytes;
        }
    }

    pub(crate) fn holds(&self, request: &Request) -> bool {
        self.cache.lock().contains(request)
    }

    /// Loads some assets side by side. Jobs that want the same one load it once.
    pub(crate) fn get_all(&self, requests: &[Request]) -> Vec<Result<Arc<Asset>, SceneError>> {
        let Some(shared) = self.shared.as_deref().filter(|_| job::is_running()) else {
            return self.get_claimed(requests, self);
        };
        let is_lent = |request: &Request| matches!(self.lender_of(request), Ok(Some(_)));
        let (lent, own): (Vec<_>, Vec<_>) = requests.iter().cloned().partition(is_lent);
        // These go first, so that a slow file of its own keeps no other job from them.
        let mut lent = self.get_claimed(&lent, shared).into_iter();
        let mut own = self.get_claimed(&own, self).into_iter();
        requests.iter().filter_map(|request| if is_lent(request) { lent.next() } else { own.next() }).collect()
    }

    /// `keeper` is the library that they are loaded into first.
    fn get_claimed(&self, requests: &[Request], keeper: &Self) -> Vec<Result<Arc<Asset>, SceneError>> {
        if requests.iter().all(|request| keeper.holds(request)) {
            return requests.iter().map(|request| self.get(request)).collect();
        }
        let _claim = keeper.claim(requests);
        let library = self.clone();
        let requests = requests.to_vec();
        job::abandonable(move || requests.par_iter().with_max_len(1).map(|request| library.get(request)).collect())
    }

    /// Waits until no other job is loading any of these, and keeps others from doing so. Only a job's thread may: it runs no other
    /// task while its assets load, so whoever holds a claim never waits for one.
    fn claim<'a>(&'a self, requests: &'a [Request]) -> Option<Claim<'a>> {
        while job::is_running() {
            let missing = Vec::from_iter(requests.iter().filter(|request| !self.holds(request)));
            let mut claimed = self.claimed.lock();
            if !missing.iter().any(|request| claimed.contains(request)) {
                claimed.extend(missing.iter().copied().cloned());
                return Some(Claim { library: self, requests: missing });
            }
            drop(claimed);
            std::thread::sleep(job::PATIENCE);
            job::checkpoint();
        }
        None
    }

    /// The lock is not held while loading, which runs on the thread pool and so may run another scene's work.
    pub(crate) fn get(&self, request: &Request) -> Result<Arc<Asset>, SceneError> {
        if let Some(asset) = self.cache.lock().get(request) {
            return Ok(asset.clone());
        }
        let asset = match self.lender_of(request)? {
            Some(shared) if shared.holds(request) || self.uploads.is_none() => shared.get(request)?,
            // Outside any job, whose budget is for its own files.
            Some(shared) => on_idle_pool(|| shared.get(request))?,
            None => Arc::new(self.load(request)?),
        };
        self.cache.lock().put(request.clone(), asset.clone());
        Ok(asset)
    }

    /// The library that it shares an asset with, if that is none of its own files.
    fn lender_of(&self, request: &Request) -> Result<Option<&Self>, SceneError> {
        let Some(shared) = &self.shared else { return Ok(None) };
        match request {
            Request::Model(id) | Request::Texture(id, _) | Request::Environment(id) | Request::Font(id) => {
                let Some(uploads) = self.uploads.as_ref().filter(|uploads| uploads.get(id).is_none()) else {
                    return Ok(None);
                };
                uploads.check_reference(id).map(|()| Some(&**shared)).map_err(|error| Fault::from(error).in_file(id))
            }
            // It may import any file.
            Request::Shader(_) => Ok(None),
            Request::Shape(_) | Request::Studio | Request::Disc => Ok(Some(shared)),
        }
    }

    fn load(&self, request: &Request) -> Result<Asset, SceneError> {
        let (content, inputs, warnings) = match request {
            Request::Model(id) => {
                let model = assets::gltf::load(self.source(), id)?;
                let inputs = model.inputs.clone();
                let warnings = self.warnings(id, &model.repairs, &model.warnings)?;
                (Content::Model(Arc::new(model)), inputs, warnings)
            }
            Request::Texture(id, usage) => {
                let (mut image, input) = self.image(id)?;
                if *usage == Usage::Color {
                    image.apply_code_points();
                }
                let usage = image.usage_by_tag(*usage);
                let warnings = self.warnings(id, &image.repairs, &image.warnings_as_texture(usage))?;
                (Content::Texture(Arc::new(MipChain::new(image, usage))), vec![input], warnings)
            }
            Request::Environment(id) => {
                let (image, input) = self.image(id)?;
                let repairs = image.repairs.clone();
                let map = EnvironmentMap::new(image).map_err(|fault| fault.in_file(id))?;
                let warnings = self.warnings(id, &repairs, &map.warnings)?;
                (Content::Environment(Arc::new(map)), vec![input], warnings)
            }
            Request::Font(id) => {
                let bytes = source::read(self.source(), id)?;
                let input = (id.clone(), source::hash(&bytes));
                (Content::Font(Font::new(bytes).map_err(|fault| fault.in_file(id))?), vec![input], Vec::new())
            }
            Request::Shader(files) => {
                let (shader, inputs) = files.load(self.source(), &self.registry)?;
                (Content::Shader(shader.into()), inputs, Vec::new())
            }
            Request::Disc => (Content::Texture(Arc::new(MipChain::soft_disc())), Vec::new(), Vec::new()),
            Request::Shape(shape) => (Content::Model(Arc::new(shape.model())), Vec::new(), Vec::new()),
            Request::Studio => (Content::Environment(Arc::new(EnvironmentMap::studio())), Vec::new(), Vec::new()),
        };
        if let Content::Environment(map) = &content {
            (self.on_environment)(map);
        }
        let bytes = match &content {
            Content::Model(model) => model.bytes(),
            Content::Font(font) => font.bytes().len(),
            // Its syntax tree is some tens of times its text.
            Content::Shader(shader) => 32 * shader.source().text().len(),
            Content::Texture(chain) => chain.whole_bytes(),
            // Its prefiltered cube is about as large as its map.
            Content::Environment(map) => 2 * size_of_val(&map.map[..]),
        };
        Ok(Asset { content, inputs, warnings, bytes })
    }

    fn image(&self, id: &AssetId) -> Result<(Image, Input), SceneError> {
        let bytes = source::read(self.source(), id)?;
        Ok((Image::decode_file(id, &bytes)?, (id.clone(), source::hash(&bytes))))
    }

    /// A file's repairs and other warnings, each with its name.
    fn warnings(&self, file: &AssetId, repairs: &[String], others: &[String]) -> Result<Vec<String>, SceneError> {
        if self.is_strict && !repairs.is_empty() {
            return Err(
                invalid!("it is invalid, and strict mode allows no repair: {}", repairs.join("; ")).in_file(file)
            );
        }
        Ok(repairs.iter().chain(others).map(|warning| format!("{file}: {warning}")).collect())
    }
}

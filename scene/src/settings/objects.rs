//! The `[[object]]` tables.

use assets::model::{AlphaMode, LAYER_FACTORS, Material, Shape, TextureSlot};
use glam::DAffine3;

use super::copies::{Copies, Lod};
use super::document::{Node, Problem, SourceLine, Value};
use super::placement::{placement, scale};
use super::reader::{LENGTH, STRENGTH, Table, UNIT};
use super::{Parameters, Selector, ShaderSettings};

#[derive(Clone, Debug)]
pub enum Content {
    Model(String),
    Shape(Shape),
}

impl Content {
    pub fn model(&self) -> Option<&str> {
        if let Self::Model(path) = self { Some(path) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct ObjectSettings {
    pub line: Option<SourceLine>,
    pub name: Option<String>,
    pub content: Content,
    /// Its position and rotation.
    pub transform: DAffine3,
    /// Scales each instance, but not the instances' positions.
    pub scale: DAffine3,
    /// The transform from its model's cameras to the object. It equals `scale`, unless a variant has moved the object
    /// while the cameras stay in place.
    pub camera_mount: DAffine3,
    pub copies: Copies,
    pub lod: Lod,
    pub cull_distance: Option<f64>,
    pub scene: Option<Selector>,
    /// `None` leaves the choice to the model.
    pub animations: Option<Vec<Selector>>,
    pub variant: Option<Selector>,
    pub shadows: bool,
    pub material: MaterialSettings,
}

impl ObjectSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let model = table.path("model")?;
        let shape =
            table.choice("shape", &[("sphere", Shape::Sphere), ("box", Shape::Box), ("plane", Shape::Plane)])?;
        let object = Self {
            line: table.line_for(&["scene", "animation", "variant"]),
            name: table.text("name")?,
            content: Content::Shape(Shape::Sphere),
            transform: placement(table)?,
            scale: scale(table)?,
            camera_mount: DAffine3::IDENTITY,
            copies: Copies::read(table)?,
            lod: table.optional("lod", Lod::read)?.unwrap_or(Lod::NONE),
            cull_distance: table.number("cull_distance", LENGTH)?,
            scene: table.selector("scene")?,
            animations: table.selectors("animation")?,
            variant: table.selector("variant")?,
            shadows: table.flag("shadows")?.unwrap_or(true),
            material: table.table("material", MaterialSettings::read)?,
        };
        table.refuse_unknown()?;
        let content = match (model, shape) {
            (Some(_), None) if !object.material.textures.is_empty() => {
                return Err(table.problem("material", "can give textures to a shape, but not to a model"));
            }
            (Some(model), None) => Content::Model(model),
            (None, Some(shape)) => Content::Shape(shape),
            (Some(_), Some(_)) => return Err(table.problem("shape", "cannot go with `model`")),
            (None, None) => return Err(table.problem("model", "or `shape` must be given")),
        };
        Ok(Self { content, camera_mount: object.scale, ..object })
    }
}

/// Keeps each model's cameras where they are without the variant. If they moved with the model, a variant could never
/// show another side of it.
pub fn keep_cameras_in_place(objects: &mut [ObjectSettings], scene: &Node) {
    let Some(Node { value: Value::List(originals), .. }) = scene.get("object") else { return };
    for (object, original) in objects.iter_mut().zip(originals).filter(|(object, _)| object.content.model().is_some()) {
        let Ok(original) = Table::read("object", Some(original), ObjectSettings::read) else { continue };
        if original.content.model() != object.content.model() {
            continue;
        }
        let is_moved = original.transform != object.transform;
        let way_back = if is_moved { object.transform.inverse() * original.transform } else { DAffine3::IDENTITY };
        object.camera_mount = way_back * original.scale;
    }
}

/// What replaces the properties of an object's materials.
#[derive(Clone, Debug)]
pub struct MaterialSettings {
    base_color: Option<[f64; 4]>,
    metallic: Option<f64>,
    roughness: Option<f64>,
    emissive: Option<[f64; 3]>,
    normal_scale: Option<f64>,
    alpha_mode: Option<AlphaMode>,
    alpha_cutoff: Option<f64>,
    double_sided: Option<bool>,
    unlit: Option<bool>,
    /// Indices of [`LAYER_FACTORS`], with their values.
    layers: Vec<(usize, Vec<f64>)>,
    pub textures: Vec<(TextureSlot, String)>,
    pub uv_scale: [f64; 2],
    pub program: Option<String>,
    pub parameters: Parameters,
    pub shader: Option<ShaderSettings>,
}

impl MaterialSettings {
    fn read(table: &mut Table) -> Result<Self, Problem> {
        let mut textures = Vec::new();
        for (slot, key, _) in TextureSlot::ALL {
            textures.extend(table.path(key)?.map(|path| (slot, path)));
        }
        let mut layers = Vec::new();
        for (index, factor) in LAYER_FACTORS.iter().enumerate() {
            let unit = if factor.key.ends_with("rotation") { 1.0_f64.to_radians() } else { 1.0 };
            let values = match factor.width() {
                1 => table.number(factor.key, factor.range.clone())?.map(|value| vec![value * unit]),
                _ => table.numbers::<3>(factor.key, factor.range.clone())?.map(Vec::from),
            };
            layers.extend(values.map(|values| (index, values)));
        }
        let modes = [("opaque", AlphaMode::Opaque), ("mask", AlphaMode::Mask), ("blend", AlphaMode::Blend)];
        let settings = Self {
            base_color: table.color("base_color", UNIT)?,
            metallic: table.number("metallic", UNIT)?,
            roughness: table.number("roughness", UNIT)?,
            emissive: table.numbers("emissive", STRENGTH)?,
            normal_scale: table.number("normal_scale", -1e3..=1e3)?,
            alpha_mode: table.choice("alpha_mode", &modes)?,
            alpha_cutoff: table.number("alpha_cutoff", UNIT)?,
            double_sided: table.flag("double_sided")?,
            unlit: table.flag("unlit")?,
            uv_scale: table.numbers("uv_scale", -1e6..=1e6)?.unwrap_or([1.0; 2]),
            program: table.text("program")?.filter(|name| name != "standard"),
            parameters: table.deferred("parameters"),
            shader: ShaderSettings::read(table)?,
            layers,
            textures,
        };
        table.refuse_unknown()?;
        if table.has("uv_scale") && settings.textures.is_empty() {
            return Err(table.problem("uv_scale", "scales the textures that are named beside it, and none is"));
        }
        if table.has("parameters") && !table.has("program") {
            return Err(table.problem("parameters", "are those of a `program`, and none is named"));
        }
        if table.has("shader") && table.has("program") {
            return Err(table.problem("shader", "cannot go with `program`"));
        }
        Ok(settings)
    }

    pub fn apply(&self, material: &mut Material) {
        // An alpha below 1 would otherwise be silently ignored.
        if material.alpha_mode == AlphaMode::Opaque && self.base_color.is_some_and(|color| color[3] < 1.0) {
            material.alpha_mode = AlphaMode::Blend;
        }
        material.emissive_strength = self.emissive.map_or(material.emissive_strength, |_| 1.0);
        self.layers.iter().for_each(|(index, values)| _ = LAYER_FACTORS[*index].set(&mut material.layers, values));
        macro_rules! replace {
            ($($field:ident),*) => { $(material.$field = self.$field.unwrap_or(material.$field);)* };
        }
        replace!(
            base_color,
            metallic,
            roughness,
            emissive,
            normal_scale,
            alpha_mode,
            alpha_cutoff,
            double_sided,
            unlit
        );
    }
}

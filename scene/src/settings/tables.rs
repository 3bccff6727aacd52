//! The tables that describe the picture, the view and the light.

use assets::limits;
use assets::model::{Light, LightKind};
use glam::DVec3;
use shared_math::bsdf::albedo::EnvironmentBrdf;
use shared_math::debug_view::DebugView;
use shared_math::tonemap::{Display, Tonemap};

use super::document::{Problem, SourceLine, Value};
use super::placement::{direction, point};
use super::reader::{ANGLE, LENGTH, PLACE, Read, STRENGTH, Table, UNIT, list, number, whole};

/// How bright the picture is made before tone mapping.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exposure {
    /// None is given, which is like 0 stops.
    Unset,
    /// Light is multiplied by two to this power.
    Stops(f64),
    /// Metered from a small draft of the picture.
    Auto,
}

/// The `[image]` table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImageSettings {
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// If it is not, a model's camera may decide the size.
    pub(super) is_size_given: bool,
    /// MSAA samples in a pixel.
    pub samples: usize,
    /// See [`Exposure`].
    pub exposure: Exposure,
    /// The debug view that replaces the lit image, if any.
    pub view: Option<DebugView>,
    /// The tone map.
    pub tonemap: Tonemap,
    /// What the picture is encoded for.
    pub display: Display,
    /// Whether a picture that shows nothing may be a golden.
    pub allow_blank: bool,
    pub fade: f64,
    pub background: [f64; 4],
    /// A colour in sRGB levels that shows through the finished picture, whose own background is then transparent.
    pub matte: Option<[u8; 3]>,
    /// The animation time.
    pub time: f64,
    pub anisotropy: u32,
    pub half_float: bool,
    pub hardware_sampler: bool,
    pub exact_arithmetic: bool,
    /// Whether the path tracer draws the lit image, in place of the rasterizer.
    pub is_path_traced: bool,
}

pub const DEFAULT_SIZE: [u32; 2] = [1280, 720];

/// The defaults of the main `[image]` keys, as a scene file would spell them.
pub const IMAGE_DEFAULTS: [(&str, &str); 4] =
    [("size", "[1280, 720]"), ("samples", "4"), ("tonemap", "\"aces\""), ("exposure", "0")];

const DISPLAYS: [(&str, Display); 3] = [("sdr", Display::Sdr), ("extended", Display::Extended), ("pq", Display::Pq)];

fn view(table: &mut Table) -> Read<DebugView> {
    let views = DebugView::by_name();
    let names = Vec::from_iter(views.iter().map(|(name, _)| name.as_str())).join(", ");
    let expected = format!("one of {names}, or light-0, light-1 and so on");
    let view = table.custom("view", &expected, |value| {
        let Value::Text(text) = value else { return None };
        let light = || Some(Some(DebugView::Light(text.strip_prefix("light-")?.parse().ok()?)));
        views.iter().find(|(name, _)| name == text).map(|(_, channel)| *channel).or_else(light)
    });
    view.map(Option::flatten)
}

const HEX: &str = "a colour such as \"#f5f5f0\", or 3 or 4 numbers";

/// `#rrggbb` or `#rgb`, as in CSS.
fn hex_color(value: &Value) -> Option<[u8; 3]> {
    let digits = value.text()?.strip_prefix('#')?.chars().map(|digit| Some(digit.to_digit(16)? as u8));
    match digits.collect::<Option<Vec<_>>>()?[..] {
        [red, green, blue] => Some([red, green, blue].map(|digit| digit * 17)),
        ref six if six.len() == 6 => Some([0, 2, 4].map(|at| six[at] * 16 + six[at + 1])),
        _ => None,
    }
}

pub(super) fn picture_size(table: &mut Table) -> Read<[u32; 2]> {
    let sides = format!("2 whole numbers from 1 to {}", limits::OUTPUT_SIDE);
    table.custom("size", &sides, |value| list(value, |side| whole(side, &(1.0..=limits::OUTPUT_SIDE as f64))))
}

impl ImageSettings {
    /// What the picture is encoded for. A debug view is always SDR.
    pub fn shown_on(&self) -> Display {
        if self.view.is_some() { Display::Sdr } else { self.display }
    }

    /// Whether the view shows the whole lit image, background included.
    pub fn is_lit(&self) -> bool {
        matches!(self.view, None | Some(DebugView::Hdr))
    }

    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let size = picture_size(table)?;
        let exposure = table.custom("exposure", "a number from -64 to 64, or \"auto\"", |value| match value {
            Value::Text(text) if text == "auto" => Some(Exposure::Auto),
            _ => number(value, &(-64.0..=64.0)).map(Exposure::Stops),
        })?;
        let matte =
            table.is_text("background").then(|| table.custom("background", HEX, hex_color)).transpose()?.flatten();
        let background = if matte.is_some() { Some([0.0; 4]) } else { table.color("background", STRENGTH)? };
        Ok(Self {
            size: size.unwrap_or(DEFAULT_SIZE),
            is_size_given: size.is_some(),
            samples: table.choice("samples", &[("1", 1), ("4", 4), ("16", 16)])?.unwrap_or(4),
            exposure: exposure.unwrap_or(Exposure::Unset),
            view: view(table)?,
            tonemap: table.variant("tonemap")?.unwrap_or_default(),
            display: table.choice("display", &DISPLAYS)?.unwrap_or_default(),
            allow_blank: table.flag("allow_blank")?.unwrap_or(false),
            fade: table.number("fade", UNIT)?.unwrap_or(0.0),
            background: background.unwrap_or([0.0, 0.0, 0.0, 1.0]),
            matte,
            time: table.number("time", PLACE)?.unwrap_or(0.0),
            anisotropy: table.whole("anisotropy", 1.0..=16.0)?.unwrap_or(1),
            half_float: table.choice("hdr_format", &[("f32", false), ("f16", true)])?.unwrap_or(false),
            hardware_sampler: table.choice("sampler", &[("shared", false), ("hardware", true)])?.unwrap_or(false),
            exact_arithmetic: table.choice("arithmetic", &[("exact", true), ("fast", false)])?.unwrap_or(true),
            is_path_traced: table.choice("integrator", &[("raster", false), ("path", true)])?.unwrap_or(false),
        })
    }
}

#[derive(Clone, Debug)]
pub enum EnvironmentSource {
    Ambient,
    Studio,
    File(String),
}

#[derive(Clone, Debug)]
pub struct EnvironmentSettings {
    pub line: Option<SourceLine>,
    pub source: EnvironmentSource,
    pub intensity: f64,
    pub rotation: f64,
    pub show_skybox: bool,
    pub ambient: [f64; 3],
    pub brdf: EnvironmentBrdf,
    pub shadows: bool,
}

impl EnvironmentSettings {
    /// Turns a direction from the map's axes to the world's.
    pub fn to_world(&self, direction: DVec3) -> DVec3 {
        let (sine, cosine) = libm::sincos(self.rotation.to_radians());
        DVec3::new(direction.x * cosine + direction.z * sine, direction.y, direction.z * cosine - direction.x * sine)
    }

    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let source = match (table.path("file")?, table.choice("preset", &[("studio", ())])?) {
            (Some(_), Some(())) => return Err(table.problem("preset", "cannot go with `file`")),
            (Some(file), None) => EnvironmentSource::File(file),
            (None, Some(())) => EnvironmentSource::Studio,
            (None, None) => EnvironmentSource::Ambient,
        };
        Ok(Self {
            line: table.line_for(&["file"]),
            intensity: table.number("intensity", STRENGTH)?.unwrap_or(1.0),
            rotation: table.number("rotation", ANGLE)?.unwrap_or(0.0),
            show_skybox: table.flag("show_skybox")?.unwrap_or(matches!(source, EnvironmentSource::File(_))),
            ambient: table.numbers("ambient", STRENGTH)?.unwrap_or([0.15, 0.15, 0.18]),
            brdf: table.variant("brdf")?.unwrap_or_default(),
            shadows: table.flag("shadows")?.unwrap_or(false),
            source,
        })
    }
}

#[derive(Clone, Debug)]
pub struct ShadowSettings {
    pub enabled: bool,
    pub map_size: u32,
    pub distance: Option<f64>,
    pub split_lambda: f64,
    pub pcf: usize,
    /// To an area light, from each fragment.
    pub rays: u32,
    /// The `shadows` of the models' own lights.
    pub model_lights: Option<bool>,
}

impl ShadowSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        Ok(Self {
            enabled: table.flag("enabled")?.unwrap_or(true),
            map_size: table.whole("map_size", 64.0..=8192.0)?.unwrap_or(2048),
            distance: table.number("distance", LENGTH)?,
            split_lambda: table.number("split_lambda", UNIT)?.unwrap_or(0.5),
            pcf: table.choice("pcf", &[("3", 3), ("5", 5)])?.unwrap_or(3),
            rays: table.whole("rays", 1.0..=1024.0)?.unwrap_or(64),
            model_lights: table.flag("model_lights")?,
        })
    }
}

/// Ways of saving time, none of which changes a picture.
#[derive(Clone, Debug)]
pub struct CullingSettings {
    pub frustum: bool,
    /// `None` turns it on when it is likely to pay.
    pub occlusion: Option<bool>,
    /// Clustered light culling. `None` turns it on when it is likely to pay.
    pub lights: Option<bool>,
}

impl CullingSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let choices = [("auto", None), ("true", Some(true)), ("false", Some(false))];
        Ok(Self {
            frustum: table.flag("frustum")?.unwrap_or(true),
            occlusion: table.choice("occlusion", &choices)?.flatten(),
            lights: table.choice("lights", &choices)?.flatten(),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct LightSettings {
    pub light: Light,
    pub position: DVec3,
    pub direction: DVec3,
    /// `None` leaves it to the kind: directional lights cast shadows.
    pub shadows: Option<bool>,
}

impl LightSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let kind = table.variant("kind")?.unwrap_or(LightKind::Directional);
        let outer = table.number("outer_angle", 0.01..=90.0)?.unwrap_or(30.0);
        let inner = table.number("inner_angle", 0.0..=outer)?.unwrap_or(outer.min(18.0));

        let settings = Self {
            light: Light {
                kind,
                color: table.numbers("color", STRENGTH)?.unwrap_or([1.0; 3]),
                intensity: table.number("intensity", STRENGTH)?.unwrap_or(1.0),
                range: table.number("range", LENGTH)?.unwrap_or(0.0),
                cone: [inner.to_radians(), outer.to_radians()],
                size: table.numbers("size", LENGTH)?.unwrap_or(Light::PLAIN.size),
                two_sided: table.flag("two_sided")?.unwrap_or(false),
            },
            position: point(table, "position")?.unwrap_or_default(),
            direction: direction(table, "direction")?.unwrap_or(DVec3::NEG_Y),
            shadows: table.flag("shadows")?,
        };
        table.refuse_unknown()?;
        let name = kind.name();
        match Self::meaningless(kind).iter().find(|key| table.has(key)) {
            Some(key) => Err(table.problem(key, &format!("means nothing to a light whose `kind` is \"{name}\""))),
            None => Ok(settings),
        }
    }

    fn meaningless(kind: LightKind) -> &'static [&'static str] {
        match kind {
            LightKind::Directional => &["position", "range", "inner_angle", "outer_angle", "size", "two_sided"],
            LightKind::Point => &["direction", "inner_angle", "outer_angle", "size", "two_sided"],
            LightKind::Spot => &["size", "two_sided"],
            LightKind::Area => &["inner_angle", "outer_angle"],
        }
    }

    /// The inline table that reads as this light.
    pub(crate) fn table(&self) -> toml::Value {
        let Self { light, position, direction, shadows } = *self;
        let [inner, outer] = light.cone.map(|angle| angle.to_degrees().min(90.0));
        let keys: [(&str, Option<toml::Value>); _] = [
            ("kind", Some(light.kind.name().into())),
            ("color", Some(light.color.to_vec().into())),
            ("intensity", Some(light.intensity.into())),
            ("range", (light.range > 0.0).then(|| light.range.into())),
            ("inner_angle", Some(inner.into())),
            ("outer_angle", Some(outer.max(0.01).into())),
            ("size", Some(light.size.to_vec().into())),
            ("two_sided", Some(light.two_sided.into())),
            ("position", Some(position.to_array().to_vec().into())),
            ("direction", Some(direction.to_array().to_vec().into())),
            ("shadows", shadows.map(Into::into)),
        ];
        let meant = keys.into_iter().filter(|(key, _)| !Self::meaningless(light.kind).contains(key));
        toml::Value::Table(meant.filter_map(|(key, value)| Some((key.into(), value?))).collect())
    }
}

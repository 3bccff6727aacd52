//! Choosing the view: the scene's own, one of a model's, or one that frames everything.

use assets::error::{Fault, invalid};
use assets::model::{FieldOfView, Lens};
use glam::{DAffine3, DVec3};

use super::{Camera, Film, Subject, fit};
use crate::settings::{CameraSettings, Framing, Selector, normalized};

const DEFAULT_FOV_DEGREES: f64 = 45.0;

/// A camera on a node of a model.
#[derive(Clone, Debug)]
pub struct ModelCamera {
    /// The names of the camera and of its node.
    pub names: [String; 2],
    pub transform: DAffine3,
    /// A broken camera is a fault only once it is chosen.
    pub lens: Result<Lens, Fault>,
}

/// What a camera is chosen from.
pub struct Choices<'a, S> {
    pub settings: &'a CameraSettings,
    pub in_models: &'a [ModelCamera],
    pub subject: &'a S,
    /// The picture's width and height.
    pub size: [u32; 2],
    /// An earlier fit, to use in place of a new one if it looks at the same target.
    pub framing: Option<Framing>,
}

impl<S: Subject> Choices<'_, S> {
    pub fn choose(&self) -> Result<Camera, Fault> {
        let settings = self.settings;
        let angle = settings.fov.map(|fov| FieldOfView::Angle(fov.to_radians()));
        let own_field = settings.height.map(FieldOfView::Height).or(angle).or(self.pinhole().map(|(_, field)| field));
        let with_settings = |lens: Lens| Lens {
            field_of_view: own_field.unwrap_or(lens.field_of_view),
            aspect: lens.aspect.filter(|_| own_field.is_none()),
            near: settings.near.or(lens.near),
            far: settings.far.or(lens.far),
        };
        if let Some(ModelCamera { transform, lens, .. }) = model_camera(settings, self.in_models)? {
            let position = transform.translation;
            let axes = transform.matrix3;
            let forward =
                (-axes.z_axis).try_normalize().ok_or_else(|| invalid!("the model's camera is scaled to nothing"))?;
            return self.aim(position, forward, axes.y_axis, self.uncropped(with_settings(lens.clone()?)), 1.0);
        }
        let lens = with_settings(Lens {
            field_of_view: FieldOfView::Angle(DEFAULT_FOV_DEGREES.to_radians()),
            aspect: None,
            near: None,
            far: None,
        });
        let earlier =
            self.framing.filter(|framing| settings.target.is_none_or(|target| target == framing.target.into()));
        let fit = || {
            let forward = fit::forward(settings);
            let turned = self.aim(DVec3::ZERO, forward, self.up(forward), lens, 1.0)?;
            Ok::<_, Fault>(turned.fit(self.subject, settings, self.size))
        };
        let framing = settings.position.is_none().then(|| earlier.map_or_else(fit, Ok)).transpose()?;
        let (position, target) = match framing {
            Some(framing) => (framing.position.into(), framing.target.into()),
            None => (settings.position.unwrap_or_default(), settings.target.unwrap_or_default()),
        };
        let forward = (target - position)
            .try_normalize()
            .ok_or_else(|| invalid!("`camera.target` is where `camera.position` is"))?;
        let camera = self.aim(position, forward, self.up(forward), lens, position.distance(target))?;
        Ok(Camera { framing, ..camera })
    }

    /// Looking straight up or down is common, and there +Y cannot be up. Looking down, -Z is up, as on a map.
    fn up(&self, forward: DVec3) -> DVec3 {
        let is_vertical = forward.cross(DVec3::Y).length() < 1e-9;
        self.settings.up.unwrap_or(if is_vertical { DVec3::Z * forward.y } else { DVec3::Y })
    }

    fn pinhole(&self) -> Option<(Film, FieldOfView)> {
        self.settings.intrinsics.map(|intrinsics| Film::of_intrinsics(intrinsics, self.size))
    }

    fn film(&self) -> Film {
        self.pinhole().map(|(film, _)| film).unwrap_or_default()
    }

    fn aspect(&self) -> f64 {
        self.film().aspect(self.size)
    }

    /// Widens a lens until all that it asks to see is in the picture, to within half a pixel at each side.
    fn uncropped(&self, lens: Lens) -> Lens {
        let factor = lens.aspect.map_or(1.0, |aspect| aspect / self.aspect());
        let is_cropped = (factor - 1.0) * f64::from(self.size[0]) > 1.0;
        if is_cropped { Lens { field_of_view: lens.field_of_view.widened(factor), ..lens } } else { lens }
    }

    /// `distance` is that of the subject, and sets the default near plane.
    fn aim(&self, position: DVec3, forward: DVec3, up: DVec3, lens: Lens, distance: f64) -> Result<Camera, Fault> {
        let right = forward.cross(up.normalize_or_zero());
        if right.length() < 1e-9 {
            return Err(invalid!("`camera.up` lies along the direction of view"));
        }
        let (near, far) = match lens.field_of_view {
            FieldOfView::Angle(_) => (lens.near.unwrap_or((distance * 1e-3).min(0.01)), lens.far),
            FieldOfView::Height(_) => (lens.near.unwrap_or(0.0), lens.far),
        };
        if let Some(far) = far.filter(|&far| far <= near) {
            return Err(invalid!("`camera.far` ({far}) must be beyond `camera.near` ({near})"));
        }
        let right = right.normalize();
        let up = right.cross(forward);
        let field_of_view = lens.field_of_view;
        let film = self.film();
        Ok(Camera {
            position,
            right,
            up,
            forward,
            field_of_view,
            film,
            near,
            far,
            framing: None,
            depth_order: None,
            setback: 0.0,
        })
    }
}

fn model_camera<'a>(settings: &CameraSettings, in_models: &'a [ModelCamera]) -> Result<Option<&'a ModelCamera>, Fault> {
    let Some(selector) = &settings.from_model else {
        return Ok(in_models.first().filter(|_| !settings.is_placed()));
    };
    let by_node = |camera: &ModelCamera| {
        camera.names[0].is_empty()
            || matches!(selector, Selector::Name(name) if normalized(name) == normalized(&camera.names[1]))
    };
    let names = in_models.iter().map(|camera| camera.names[usize::from(by_node(camera))].as_str());
    Ok(Some(&in_models[selector.find("camera", names)?]))
}

/// The width over the height that the chosen camera asks of the picture, if it is a model's.
pub fn preferred_aspect(settings: &CameraSettings, in_models: &[ModelCamera]) -> Option<f64> {
    let lens = model_camera(settings, in_models).ok()??.lens.as_ref().ok()?;
    lens.aspect.filter(|_| settings.fov.or(settings.height).is_none() && settings.intrinsics.is_none())
}

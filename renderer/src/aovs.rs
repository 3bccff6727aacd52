//! Data besides colour: the AOVs of a whole picture, and what lies under one pixel.

use assets::threads::on_pool;
use frame::{Adjustments, AovDepth, Frame, Outputs};
use glam::{DVec2, Vec3};
use scene::Identity;

use crate::{Error, Picture, Renderer, Scene};

/// Arbitrary output variables: data about the nearest surface at each pixel's centre, top row first. They are never averaged or
/// blended, and are all 0 where nothing is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Aovs(frame::Aovs);

impl Aovs {
    /// Metres along the view axis.
    pub fn depths(&self) -> &[f32] {
        &self.0.depths
    }

    /// Unit normals in the world, under any normal map.
    pub fn normals(&self) -> &[[f32; 3]] {
        &self.0.normals
    }

    /// What [`identify`](scene::Scene::identify) takes.
    pub fn ids(&self) -> &[u32] {
        &self.0.ids
    }
}

/// The surface at a pixel's centre.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pick {
    /// Its object, node and material.
    pub identity: Identity,
    /// In the world.
    pub position: Vec3,
    /// The unit normal in the world, under any normal map.
    pub normal: Vec3,
}

impl Renderer {
    /// Like [`render`](Self::render), and fills `aovs` from the same frame. Pass the same ones again to reuse their memory.
    pub fn render_aovs(&mut self, scene: &Scene, aovs: &mut Aovs) -> Result<Picture, Error> {
        self.canvas.aovs = std::mem::take(&mut aovs.0);
        self.draw(scene, Outputs::default(), Adjustments { aovs: Some(AovDepth::Metric), ..Adjustments::default() })?;
        aovs.0 = std::mem::take(&mut self.canvas.aovs);
        Ok(self.take_picture())
    }

    /// What a pixel shows, by its column and row; `None` for the background. It is quick if this renderer has just drawn
    /// the scene as it is now. Otherwise it first has to set the scene's triangles up.
    pub fn pick(&mut self, scene: &Scene, pixel: [u32; 2]) -> Result<Option<Pick>, Error> {
        let size @ [width, height] = scene.size();
        if pixel[0] >= width || pixel[1] >= height {
            return Err(Error::Usage(format!("the pixel {pixel:?} is outside the {width}x{height} picture")));
        }
        if self.drawn != Some(scene.contents.revision) {
            let adjustments = Adjustments { without_post: true, exposure: Some(0.0), ..Adjustments::default() };
            self.draw_changed(scene, Outputs::default(), adjustments, &Frame::keep_only_for_picking)?;
        }
        let Some(pass) = &self.frame.pick_pass(pixel) else { return Ok(None) };
        let Self { gpu, cpu, frame, canvas, drawn, .. } = self;
        let revision = drawn.take();
        match gpu {
            Some(gpu) => gpu.follow_with(frame, pass, canvas)?,
            None => on_pool(|| cpu.follow_with(frame, pass, canvas)),
        }
        if self.frame.decode_missed(&self.canvas)? {
            return self.pick(scene, pixel);
        }
        self.drawn = revision;
        let (depth, id, normal) = self.canvas.picked;
        let distance = f64::from(depth) + scene.camera.setback;
        let position = scene.camera.unproject(DVec2::from(pixel.map(f64::from)) + 0.5, distance, size).as_vec3();
        Ok(scene.identify(id).map(|identity| Pick { identity, position, normal: normal.into() }))
    }
}

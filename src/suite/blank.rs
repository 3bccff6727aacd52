//! Noticing a picture that shows nothing of its scene, and so would pass whatever became of it.

use shared_math::debug_view::DebugView;

use crate::alteration::Alteration;
use crate::{Error, Picture, Pixels, Renderer, Scene};

/// Why a scene's picture may not be a golden, if it is blank and the scene does not say that it is meant to be.
pub fn refusal(cpu: &mut Renderer, scene: &Scene, picture: &Picture) -> Result<Option<String>, Error> {
    let cause = if scene.settings.image.allow_blank { None } else { likely_cause(cpu, scene, picture)? };
    Ok(cause.map(|cause| format!("the picture is blank: {cause}; if that is meant, set `image.allow_blank = true`")))
}

fn likely_cause(cpu: &mut Renderer, scene: &Scene, picture: &Picture) -> Result<Option<&'static str>, Error> {
    let color = only_color(picture);
    let is_clipped = matches!(color, Some([0, 0, 0] | [u16::MAX, u16::MAX, u16::MAX]));
    let has_passes = !scene.passes.is_empty() && scene.settings.image.is_lit();
    if has_passes && color.is_some() {
        let idle = Alteration::PassesIdle.applied_to(scene, None).map(|idle| cpu.render(&idle)).transpose()?;
        if idle.is_some_and(|idle| idle == *picture) {
            return Ok(Some("its passes leave their target as it was cleared"));
        } else if is_clipped {
            return Ok(Some("its passes give nothing but black, or nothing but white"));
        }
    }
    let emptied = Alteration::Emptied.applied_to(scene, None).filter(|_| !has_passes || scene.shows_its_picture());
    let Some(emptied) = emptied else {
        return Ok(color.filter(|_| !has_passes).map(|_| "the scene has nothing to draw"));
    };
    let is_background = cpu.render(&emptied)? == *picture;
    if !is_background && !is_clipped {
        return Ok(None);
    }
    Ok(match shows_any_object(cpu, scene, &emptied)? {
        false if scene.is_cropped() => {
            Some("the stored camera sees none of its objects, and `bless --reframe` fits it again")
        }
        false => Some("the camera sees none of its objects: it may look away, or be inside or behind them"),
        // A view of a value that is zero everywhere still holds it to that.
        true if scene.settings.image.view.is_some() => None,
        true if color == Some([u16::MAX; 3]) => Some("it is all white, so `image.exposure` may be too high"),
        true => Some("its objects cannot be told from the background, so they may lack a light"),
    })
}

fn shows_any_object(cpu: &mut Renderer, scene: &Scene, emptied: &Scene) -> Result<bool, Error> {
    let mut objects_in = |scene: &Scene| {
        let mut scene = scene.clone();
        scene.settings.image.view = Some(DebugView::Object);
        cpu.render(&scene)
    };
    Ok(objects_in(scene)? != objects_in(emptied)?)
}

/// The red, green and blue of a picture whose pixels are all the same, in 16 bits.
fn only_color(picture: &Picture) -> Option<[u16; 3]> {
    fn only<T: Copy + PartialEq>(pixels: &[T]) -> Option<T> {
        pixels.first().copied().filter(|first| pixels.iter().all(|pixel| pixel == first))
    }
    let [red, green, blue, _] = match picture.pixels() {
        Pixels::Bytes(bytes) => only(bytes)?.map(|byte| u16::from_le_bytes([byte; 2])),
        Pixels::Shorts(shorts) | Pixels::Pq(shorts) => only(shorts)?,
        _ => return None,
    };
    Some([red, green, blue])
}

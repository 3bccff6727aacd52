//! The shaders as Metal and Direct3D 12 would get them.

use std::collections::BTreeSet;

use diptych::{AssetId, FileSystem, Library, Override, Scene};
use frame::{Adjustments, Frame, Samplers};
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use rayon::prelude::*;

crate::tests! {
    Nothing every_shader_translates_to_msl_and_hlsl,
}

fn translate(name: &str, source: &str) {
    let module =
        naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::default() | Capabilities::RAY_QUERY)
        .validate(&module)
        .unwrap();
    let options = msl::Options { lang_version: (2, 4), ..Default::default() };
    let (_, metal) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V6_5, ..Default::default() };
    let direct = hlsl::Writer::new(String::new(), &options, &Default::default()).write(&module, &info, None).unwrap();
    assert!(
        metal.entry_point_names.iter().all(Result::is_ok) && direct.entry_point_names.iter().all(Result::is_ok),
        "{name}"
    );
}

fn every_shader_translates_to_msl_and_hlsl() {
    let library = Library::new(FileSystem::default());
    let mut shaders = BTreeSet::new();
    for path in crate::contract::scenes() {
        let is_room = path.ends_with("room.scene.toml");
        let hardware =
            vec![Override::text("image.sampler", "hardware"), Override::new("ray_reflections.hardware", true)];
        let probed =
            Adjustments { probe: Some([0, 0]), samplers: Some(Samplers { compressed: true }), ..Default::default() };
        for (keys, adjustments) in
            [(Vec::new(), Adjustments::default())].into_iter().chain(is_room.then_some((hardware, probed)))
        {
            let scene = Scene::load(&library, &AssetId::new(&path), &keys.into()).unwrap();
            shaders.extend(gpu_path::shaders(&Frame::new(&scene, adjustments).unwrap()));
        }
    }
    let kernels = BTreeSet::from_iter(shaders.iter().map(|(name, _)| name));
    println!("{} shaders of {kernels:?}", shaders.len());
    assert!(kernels.len() > 30);
    shaders.par_iter().for_each(|(name, source)| translate(name, source));
}

//! Users' own effects and material programs, and the exported WGSL.

use std::path::Path;

use diptych::shading::*;
use diptych::{
    AssetId, Backend, FileSystem, Library, Picture, Pixels, Registry, Renderer, Scene, SceneError, Tolerance,
};

use crate::examples::example;
use crate::project::{BALL, Project, Run, word};

crate::tests! {
    Nothing the_examples_match_their_goldens_on_the_cpu,
    Gpu the_examples_match_their_goldens_and_are_probed_on_the_gpu,
    Nothing effects_run_in_registration_order_with_their_parameters,
    Nothing a_program_that_changes_nothing_draws_like_the_standard_one,
    Gpu a_kernel_may_be_named_like_one_of_ours,
    Nothing unknown_names_and_keys_list_the_known_ones,
    Nothing what_a_registry_refuses_is_an_error_when_it_is_used,
    Nothing the_exported_wgsl_passes_naga,
    Nothing a_mirror_shows_layers_and_programs_as_the_camera_sees_them,
    Nothing rust_has_the_hooks_that_wgsl_has_on_the_cpu,
    Gpu rust_has_the_hooks_that_wgsl_has_on_the_gpu,
    Nothing a_program_cuts_holes_in_a_masked_material_on_the_cpu,
    Gpu a_program_cuts_holes_in_a_masked_material_on_the_gpu,
}

#[track_caller]
fn run_example(name: &str, status: i32, line: &str) -> Run {
    let project = Project::new();
    let line = line.replace("FOLDER", &word(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)));
    Run::finish(project.command(example(name), &line).spawn().unwrap(), status, &line)
}

fn the_examples_match_their_goldens_on_the_cpu() {
    for name in ["custom_effect", "custom_material"] {
        for level in diptych::SimdLevel::available() {
            assert_eq!(
                run_example(name, 0, &format!("test FOLDER --backend cpu --simd {level} --json")).json()["passed"],
                1
            );
        }
    }
    run_example("custom_effect", 1, "test FOLDER --backend cpu --set effect.fringe.strength=0.031")
        .says(&["effect.fringe.strength was 0.03, is 0.031"]);
}

fn the_examples_match_their_goldens_and_are_probed_on_the_gpu() {
    for name in ["custom_effect", "custom_material"] {
        assert_eq!(run_example(name, 0, "test FOLDER --backend gpu --json").json()["passed"], 1);
    }
    let line = "probe FOLDER/fringe.scene.toml 40,50 --backend both --set volume.bloom={intensity=1,threshold=0}";
    run_example("custom_effect", 0, line).prints(&["  lit", "  bloom", "effect fringe", "the paths agree"]);
}

#[derive(Clone, Copy, Value)]
struct Radiance<F: Real> {
    filter: Vec3<F>,
    times: Int<F>,
    negate: Mask<F>,
}

struct Add;
struct Square;
struct Unchanged;
struct OwnFresnel;

impl Effect for Add {
    type Parameters<F: Real> = Radiance<F>;

    fn defaults() -> Radiance<f32> {
        Radiance { filter: vec3(1.0, 1.0, 1.0), times: 1.into(), negate: false.into() }
    }

    #[kernel]
    fn run<F: Real>(terms: Radiance<F>, picture: &Hdr<'_, F>, x: Int<F>, y: Int<F>) -> Vec4<F> {
        let added = terms.filter * terms.times.to_real();
        picture.at(x, y) + terms.negate.select(-added, added).extend(0.0)
    }
}

impl Effect for Square {
    type Parameters<F: Real> = ();

    fn defaults() {}

    #[kernel]
    fn run<F: Real>((): (), picture: &Hdr<'_, F>, x: Int<F>, y: Int<F>) -> Vec4<F> {
        picture.at(x, y) * picture.at(x, y)
    }
}

impl MaterialProgram for Unchanged {
    type Parameters<F: Real> = ();

    fn defaults() {}
}

#[kernel(named)]
fn fresnel_schlick<F: Real>(cosine: F) -> F {
    cosine.saturate() * 0.3
}

impl MaterialProgram for OwnFresnel {
    type Parameters<F: Real> = ();

    fn defaults() {}

    #[kernel]
    fn reflect<F: Real>((): (), point: SurfacePoint<F>, to_light: Vec3<F>, standard: Vec3<F>) -> Vec3<F> {
        standard + Vec3::all(fresnel_schlick(point.normal.dot(to_light)))
    }
}

/// Cuts away the right half of the texture coordinates.
struct Halved;

impl MaterialProgram for Halved {
    type Parameters<F: Real> = ();

    fn defaults() {}

    #[kernel]
    fn surface<F: Real>((): (), mut point: SurfacePoint<F>) -> SurfacePoint<F> {
        point.alpha = point.uv.x.less(0.5).then_real(1.0);
        point
    }
}

/// Lifts a plane, which then reflects twice what arrives from the environment.
struct Lifted;

impl MaterialProgram for Lifted {
    type Parameters<F: Real> = ();

    fn defaults() {}

    #[kernel]
    fn displace<F: Real>((): (), mut vertex: MeshVertex<F>) -> MeshVertex<F> {
        vertex.position.y = vertex.position.y + 0.5;
        vertex
    }

    #[kernel]
    fn environment<F: Real>((): (), _: SurfacePoint<F>, arriving: Lobes<F>, _: Lobes<F>) -> Lobes<F> {
        arriving
    }
}

/// Its first pass gives the depth, and its second puts that beside the original red and the normal's y.
struct Gathered;

impl Effect for Gathered {
    type Parameters<F: Real> = ();

    const PASSES: usize = 2;

    fn defaults() {}

    #[kernel]
    fn run_pass<F: Real>((): (), pass: usize, inputs: &EffectInputs<'_, F>, x: Int<F>, y: Int<F>) -> Vec4<F> {
        let geometry = inputs.geometry.at(x, y);
        match pass {
            0 => Vec4::all(geometry.w),
            _ => vec4(inputs.original.at(x, y).x, inputs.picture.at(x, y).x, geometry.y, F::from(1.0)),
        }
    }
}

fn assert_rust_has_the_hooks(backend: Backend) {
    let scene =
        "image.size = [1, 1]\ncamera = { position = [0, 2, 0], height = 0.1 }\nenvironment.ambient = [0.25, 0, 0]
        effect.gathered = {}\n[[object]]\nshape = 'plane'\nmaterial.program = 'lifted'";
    let Pixels::Floats(pixels) = linear(backend, scene).pixels().clone() else { unreachable!() };
    assert!(
        pixels[0].iter().zip([0.5, 1.5, 1.0, 1.0]).all(|(found, expected)| (found - expected).abs() < 1e-5),
        "{pixels:?}"
    );
}

fn rust_has_the_hooks_that_wgsl_has_on_the_cpu() {
    assert_rust_has_the_hooks(Backend::Cpu);
}

fn rust_has_the_hooks_that_wgsl_has_on_the_gpu() {
    assert_rust_has_the_hooks(Backend::Gpu);
}

fn registry() -> Registry {
    let effects = Registry::new().effect::<Square>("square").effect::<Add>("add").effect::<Gathered>("gathered");
    let plain = effects.material::<Unchanged>("same").material::<OwnFresnel>("own-fresnel");
    plain.material::<Halved>("halved").material::<Lifted>("lifted")
}

fn load(text: &str) -> Result<Scene, SceneError> {
    let project = Project::with_scene(text);
    let library = Library::new(FileSystem::default()).with_registry(registry());
    Scene::load(&library, &AssetId::new(project.path("a.scene.toml")), &Default::default())
}

fn linear(backend: Backend, text: &str) -> Picture {
    Renderer::new(&backend.into()).unwrap().render_linear(&load(text).unwrap()).unwrap()
}

fn effects_run_in_registration_order_with_their_parameters() {
    let with = |effects: &str| {
        linear(Backend::Cpu, &format!("image = {{ size = [1, 1], background = [3, 2, 1] }}\n{effects}"))
    };
    let color = |[red, green, blue]: [f32; 3]| Pixels::Floats(vec![[red, green, blue, 1.0]]);
    assert_eq!(*with("[effect.add]\n[effect.square]").pixels(), color([10.0, 5.0, 2.0]));
    let keys = "[effect.add]\nfilter = [1, 0.5, 2]\ntimes = 2\nnegate = true\n[effect.square]\nenabled = false";
    assert_eq!(*with(keys).pixels(), color([1.0, 1.0, 0.0]));
    // Bloom is made from the lit picture, and added after the effects.
    assert_eq!(
        *with("[effect.square]\n[[volume]]\nbloom = { intensity = 1, threshold = 0 }").pixels(),
        color([12.0, 6.0, 2.0])
    );
}

fn a_program_that_changes_nothing_draws_like_the_standard_one() {
    let [standard, same, other] = ["standard", "same", "own-fresnel"]
        .map(|name| linear(Backend::Cpu, &format!("{BALL}material.program = '{name}'")));
    let most = |picture| diptych::compare(&standard, picture, Tolerance::Exact, &[]).unwrap().max;
    assert!(most(&same) < 1e-5 && most(&other) > 0.1);
}

fn assert_a_program_cuts_holes(backend: Backend) {
    let scene = "image = { size = [4, 1], background = [0, 0, 0, 0] }\ncamera = { position = [0, 2, 0], height = 0.1 }
        [[object]]\nshape = 'plane'\nmaterial = { alpha_mode = 'mask', program = 'halved' }";
    let Pixels::Floats(pixels) = linear(backend, scene).pixels().clone() else { unreachable!() };
    assert_eq!(Vec::from_iter(pixels.iter().map(|pixel| pixel[3])), [1.0, 1.0, 0.0, 0.0]);
}

fn a_kernel_may_be_named_like_one_of_ours() {
    let scene = format!("{BALL}material.program = 'own-fresnel'\n[effect.add]\ntimes = 0\n[effect.square]");
    let [cpu, gpu] = [Backend::Cpu, Backend::Gpu].map(|backend| linear(backend, &scene));
    assert!(diptych::compare(&cpu, &gpu, Tolerance::Parity, &[]).unwrap().pass);
}

fn unknown_names_and_keys_list_the_known_ones() {
    for (rest, cause) in [
        ("[effect.sqare]", ":5: there is no effect \"sqare\"; those registered are: square, add"),
        ("[effect.add]\ntime = 2", ":6: unknown key `effect.add.time`; the nearest valid key is `effect.add.times`"),
        ("[effect.add]\ntimes = 0.5", "`effect.add.times` must be a whole number"),
        ("material.program = 'toon'", "those registered are: same, own-fresnel"),
        ("material = { program = 'same', parameters.a = 1 }", "this table has no keys"),
    ] {
        let error = load(&format!("{BALL}{rest}")).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    Project::with_scene("[effect.fringe]").expect(2, "bless").says(&["none is registered"]);
}

struct Nested;

impl MaterialProgram for Nested {
    type Parameters<F: Real> = [F; 2];

    fn defaults() -> [f32; 2] {
        [0.0; 2]
    }
}

fn what_a_registry_refuses_is_an_error_when_it_is_used() {
    let eight = (0..8).fold(Registry::new(), |registry, index| registry.material::<Unchanged>(&format!("m{index}")));
    assert_eq!(eight.check(), Ok(()));
    for (registry, cause) in [
        (eight.material::<Unchanged>("ninth"), "\"ninth\" cannot be registered: it is past the limit of 8 material"),
        (registry().effect::<Square>("add"), "the name is taken"),
        (registry().material::<Unchanged>("standard"), "the name is taken"),
        (registry().effect::<Square>("two words").effect::<Square>("fine"), "must be ASCII letters"),
        (registry().material::<Nested>("nested"), "its parameters must be"),
    ] {
        let library = Library::new(FileSystem::default()).with_registry(registry);
        let program = [diptych::Override::text("material.program", "same")];
        let errors = [
            Scene::new(&library, &[]).unwrap_err().to_string(),
            diptych::Prefab::shape(&library, "box", &program).unwrap_err().to_string(),
        ];
        assert!(errors.iter().all(|error| error.contains(cause)), "{errors:?}");
    }
}

fn the_exported_wgsl_passes_naga() {
    let example = run_example("custom_material", 0, "wgsl").stdout;
    for (text, names) in [
        (example, ["fn brdf(reflectance: Reflectance, normal: vec3f", "fn surface_toon(", "let highlight ="]),
        (
            shared_math::library::wgsl(&registry()),
            ["fn effect_add(", "fn reflect_own_fresnel(", "fn fresnel_schlick_2("],
        ),
    ] {
        names.iter().for_each(|name| assert!(text.contains(name), "no {name} in:\n{text}"));
        let module =
            naga::front::wgsl::parse_str(&text).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default()).validate(&module).unwrap();
    }
}

fn a_mirror_shows_layers_and_programs_as_the_camera_sees_them() {
    let mirrored = "camera = { position = [0, 0, 3], target = [0, 0, 0], height = 0.1 }\nray_reflections.intensity = 1";
    let direct = "camera = { position = [0, 0.5, 0], target = [0, 2, 0], height = 0.1 }";
    let seen = |view: &str, material: &str| {
        let picture = linear(Backend::Cpu, &format!(
            "image = {{ size = [3, 3], samples = 1 }}\nshadows.enabled = false\n{view}
            [[light]]\ndirection = [1, 0.4, 0]
            [[object]]\nshape = 'plane'\nrotation = [45, 0, 0]\nmaterial = {{ base_color = [1, 1, 1], metallic = 1, roughness = 0 }}
            [[object]]\nshape = 'plane'\nposition = [0, 2, 0]\nrotation = [180, 0, 0]\nmaterial = {{ {material} }}"
        ));
        let Pixels::Floats(pixels) = picture.pixels() else { unreachable!() };
        pixels[4][0]
    };
    let plain = seen(direct, "");
    for material in ["clearcoat = 1", "sheen_color = [0, 1, 1], sheen_roughness = 1", "program = 'own-fresnel'"] {
        let expected = seen(direct, material);
        assert!((expected / plain - 1.0).abs() > 0.01, "{material} changes nothing");
        // A white mirror gives back all light, to within the rounding of its table.
        assert!((seen(mirrored, material) / expected - 1.0).abs() < 1e-3, "{material}");
    }
}

fn a_program_cuts_holes_in_a_masked_material_on_the_cpu() {
    assert_a_program_cuts_holes(Backend::Cpu);
}

fn a_program_cuts_holes_in_a_masked_material_on_the_gpu() {
    assert_a_program_cuts_holes(Backend::Gpu);
}

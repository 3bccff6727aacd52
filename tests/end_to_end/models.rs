//! Each way of writing a model, against a twin that says the same thing plainly.

use serde_json::json;

use crate::fixture::*;
use crate::project::{Project, assert_alike};

crate::tests! {
    Nothing strips_fans_and_every_index_type,
    Nothing quantized_interleaved_and_sparse_attributes,
    Nothing vertex_colours_multiply_the_base_colour,
    Nothing mirrored_and_squashed_nodes,
    Nothing instances_and_hidden_nodes,
    Nothing scenes_variants_and_the_default_material,
    Nothing a_glb_and_a_data_uri_and_awkward_names,
    Nothing each_texture_has_its_own_coordinates_and_transform,
    Nothing wrap_and_filter_modes,
    Nothing generated_tangents_point_along_u,
    Nothing emissive_strength_and_unlit,
    Nothing a_skinned_morphed_mesh_equals_its_posed_twin,
    Nothing keys_are_interpolated_in_each_mode,
    Nothing meshopt_and_draco,
    Nothing an_unknown_optional_extension_warns_once,
    Nothing anisotropic_filtering_keeps_slanted_stripes,
    Nothing many_primitives_share_one_long_accessor,
}

fn strips_fans_and_every_index_type() {
    let high_strip = |gltf: &mut Gltf| {
        gltf.attribute("POSITION", &POSITIONS.repeat(60), F32);
        gltf.attribute("NORMAL", &NORMALS.repeat(60), F32);
        gltf.attribute("TEXCOORD_0", &UVS.repeat(60), F32);
        gltf.indices(&[200_u8, 1, 130, 7], U8);
        gltf.primitive()["mode"] = 5.into();
    };
    assert_twins("", high_strip, unchanged);
    let fan = |gltf: &mut Gltf| {
        gltf.indices(&[1_u32, 3, 2, 0], U32);
        gltf.primitive()["mode"] = 6.0.into();
    };
    assert_twins("", fan, unchanged);
}

fn quantized_interleaved_and_sparse_attributes() {
    let quantized = |gltf: &mut Gltf| {
        let vertex = |at: usize| {
            let [x, y, z] = POSITIONS[at].map(|axis| (axis * 1024.0) as i16);
            let [u, v] = UVS[at].map(|axis| (axis * 65535.0) as u16 as i16);
            let [nx, ny, nz] = NORMALS[at].map(|axis| (axis * 127.0).round() as i8 as u8);
            [x, y, z, 0, i16::from_le_bytes([nx, ny]), nz.into(), u, v]
        };
        let view = gltf.view(&[0, 1, 2, 3].map(vertex));
        gltf.json["bufferViews"][view]["byteStride"] = 16.into();
        for (accessor, (offset, component, kind)) in
            [(0, I16, "VEC3"), (8, I8, "VEC3"), (12, U16, "VEC2")].into_iter().enumerate()
        {
            gltf.json["accessors"][accessor] = json!({ "bufferView": view, "byteOffset": offset, "componentType": component, "normalized": offset > 0, "count": 4, "type": kind });
        }
        gltf.json["nodes"][0]["scale"] = json!(([1.0 / 1024.0; 3]));
        gltf.require("KHR_mesh_quantization");
    };
    assert_twins("", quantized, unchanged);
    let sparse = |gltf: &mut Gltf| {
        let indices = gltf.view(&[1_u8, 3]);
        let values = gltf.view(&[POSITIONS[1], POSITIONS[3]]);
        gltf.attribute("POSITION", &[POSITIONS[0], [9.0; 3], POSITIONS[2], [9.0; 3]], F32)["sparse"] = json!({ "count": 2, "indices": { "bufferView": indices, "componentType": U8 }, "values": { "bufferView": values } });
    };
    assert_twins("", sparse, unchanged);
}

fn vertex_colours_multiply_the_base_colour() {
    let coloured = |gltf: &mut Gltf| {
        let accessor = gltf.attribute("COLOR_0", &[[51_u8, 255, 102, 0]; 4], U8);
        accessor["normalized"] = true.into();
        accessor["type"] = "VEC3".into();
        gltf.json["bufferViews"][4]["byteStride"] = 4.into();
        gltf.material()["alphaMode"] = "BLEND".into();
    };
    assert_twins("", coloured, |gltf| {
        gltf.material()["pbrMetallicRoughness"]["baseColorFactor"] = json!([0.2, 1, 0.4, 1]);
        gltf.material()["alphaMode"] = "BLEND".into();
    });
}

fn mirrored_and_squashed_nodes() {
    // The last scale shows the back, which only a double-sided material draws.
    for (scale, double_sided) in
        [([1.2, 0.5, 2.0], false), ([-1.0, 1.0, 1.0], false), ([-1.0, 0.8, 1.0], true), ([1.0, 1.0, -1.0], true)]
    {
        let [x, y, z]: [f32; 3] = scale;
        let by_node = |gltf: &mut Gltf| {
            gltf.json["nodes"][0]["matrix"] = json!([x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, 0.1, 0, 0, 1]);
            gltf.material()["doubleSided"] = double_sided.into();
        };
        assert_twins("", by_node, |gltf| {
            gltf.attribute("POSITION", &POSITIONS.map(|at| [at[0] * x + 0.1, at[1] * y, at[2] * z]), F32);
            gltf.attribute(
                "NORMAL",
                &NORMALS.map(|normal| [normal[0] / x, normal[1] / y, normal[2] / z].map(|axis| axis * z.signum())),
                F32,
            );
            gltf.indices(if x < 0.0 { &[0_u16, 2, 1, 2, 3, 1] } else { &[0, 1, 2, 2, 1, 3] }, U16);
        });
    }
}

fn instances_and_hidden_nodes() {
    let translations = [[-0.5_f32, 0.0, 0.0], [0.5, 0.2, 0.3]];
    let rotations = [[0.0_f32, 0.0, 0.0, 1.0], [0.0, 0.0, 0.6, 0.8]];
    let instanced = |gltf: &mut Gltf| {
        let attributes = json!({
            "TRANSLATION": gltf.accessor(&translations, F32), "ROTATION": gltf.accessor(&rotations, F32), "SCALE": gltf.accessor(&[[0.5_f32; 3]; 2], F32),
        });
        gltf.json["nodes"] = json!([
            { "mesh": 0, "children": [1], "extensions": { "EXT_mesh_gpu_instancing": { "attributes": attributes } } },
            { "children": [2], "extensions": { "KHR_node_visibility": { "visible": false } } },
            { "mesh": 0 },
        ]);
    };
    assert_twins("", instanced, |gltf| {
        gltf.json["nodes"] = json!(([0, 1].map(|at| json!({ "mesh": 0, "translation": translations[at], "rotation": rotations[at], "scale": [0.5, 0.5, 0.5] }))));
        gltf.json["scenes"][0]["nodes"] = json!([0, 1]);
    });
}

fn scenes_variants_and_the_default_material() {
    let plain = |gltf: &mut Gltf| {
        *gltf.material() = json!({ "pbrMetallicRoughness": { "metallicFactor": 1, "roughnessFactor": 1 } })
    };
    assert_twins("", |gltf| gltf.primitive()["material"] = json!(null), plain);
    let with_variant = |gltf: &mut Gltf| {
        gltf.push("materials", json!({}));
        gltf.json["extensions"]["KHR_materials_variants"]["variants"] =
            json!([{ "name": "unused" }, { "name": "Bare" }]);
        gltf.primitive()["extensions"]["KHR_materials_variants"]["mappings"] =
            json!([{ "material": 1, "variants": [1] }]);
    };
    assert_twins("--set object.variant=Bare", with_variant, plain);
    assert_twins("", with_variant, unchanged);
    assert_twins(
        "--set object.scene=full",
        |gltf| gltf.json["scenes"] = json!([{}, { "name": "full", "nodes": [0] }]),
        unchanged,
    );
}

fn a_glb_and_a_data_uri_and_awkward_names() {
    let project = Project::new();
    let quad = Gltf::quad();
    quad.write(&project);
    project.write("m.glb", quad.glb());
    assert_alike(&project.render(&format!("m.glb {VIEW}")), &quad.render(""), "a GLB");
    let embedded = |gltf: &mut Gltf| {
        let escaped: String = gltf.bin.iter().map(|byte| format!("%{byte:02X}")).collect();
        gltf.json["buffers"] =
            json!([{ "uri": format!("data:application/gltf-buffer,{escaped}"), "byteLength": gltf.bin.len() }]);
        gltf.files[0].0 = "maps/a b+ü.png".into();
        gltf.json["images"][0]["uri"] = "maps/../maps/a%20b+%C3%BC.png".into();
    };
    assert_twins("", embedded, unchanged);
}

fn each_texture_has_its_own_coordinates_and_transform() {
    let glowing = |gltf: &mut Gltf, uvs: [[f32; 2]; 4], set: usize, transform| {
        gltf.attribute(&format!("TEXCOORD_{set}"), &uvs, F32);
        gltf.material()["emissiveFactor"] = json!([0.5, 0.5, 0.5]);
        gltf.material()["emissiveTexture"] =
            json!({ "index": 0, "texCoord": 1, "extensions": { "KHR_texture_transform": transform } });
    };
    let transform =
        json!({ "offset": [0.25, 0.5], "rotation": std::f64::consts::FRAC_PI_2, "scale": [2, 0.5], "texCoord": 2 });
    let turned = UVS.map(|[u, v]| [0.25 + 0.5 * v, 0.5 - 2.0 * u]);
    assert_twins("", |gltf| glowing(gltf, UVS, 2, transform), |gltf| glowing(gltf, turned, 1, json!({})));
}

fn wrap_and_filter_modes() {
    // A strip three repeats wide, of a texture that is black then white, seen at the centre of each texel.
    for (wrap, expected) in [(10497, [0, 1, 0, 1, 0, 1]), (33071, [0, 0, 0, 1, 1, 1]), (33648, [1, 0, 0, 1, 1, 0])] {
        let mut gltf = Gltf::quad();
        gltf.attribute("POSITION", &UVS.map(|[u, v]| [6.0 * u - 3.0, 1.0 - 2.0 * v, 0.0]), F32);
        gltf.attribute("TEXCOORD_0", &UVS.map(|[u, v]| [3.0 * u - 1.0, v]), F32);
        gltf.image(
            "s.png",
            encode(&image::RgbaImage::from_fn(2, 1, |x, _| [255 * x as u8; 4].into()), image::ImageFormat::Png),
        );
        gltf.json["samplers"] = json!([{ "wrapS": wrap, "magFilter": 9728 }]);
        gltf.json["textures"][0]["sampler"] = 0.into();
        let picture = gltf.render("--size 24x4 --set camera.height=1 --view base-color");
        assert!(
            picture.enumerate_pixels().all(|(x, _, pixel)| pixel[0] == 255 * expected[x as usize / 4]),
            "wrap mode {wrap}"
        );
    }
}

fn generated_tangents_point_along_u() {
    // A flat map that leans towards +u and up the image, on a square whose u runs right, then left.
    for mirror in [1.0, -1.0] {
        let square = |gltf: &mut Gltf, normal: [f32; 3]| {
            gltf.attribute("POSITION", &UVS.map(|[u, v]| [u - 0.5, 0.5 - v, 0.0]), F32);
            gltf.attribute("TEXCOORD_0", &UVS.map(|[u, v]| [mirror * u, v]), F32);
            gltf.attribute("NORMAL", &[normal; 4], F32);
        };
        let mapped = |gltf: &mut Gltf| {
            square(gltf, [0.0, 0.0, 1.0]);
            gltf.files.push((
                "n.png".into(),
                encode(&image::RgbaImage::from_pixel(1, 1, [204, 166, 230, 255].into()), image::ImageFormat::Png),
            ));
            let image = gltf.push("images", json!({ "uri": "n.png" }));
            gltf.material()["normalTexture"] = json!({ "index": gltf.push("textures", json!({ "source": image })) });
        };
        assert_twins("", mapped, |gltf| square(gltf, [mirror * 0.6, 0.302, 0.804]));
    }
}

fn emissive_strength_and_unlit() {
    let unlit = |gltf: &mut Gltf| gltf.material()["extensions"] = json!({ "KHR_materials_unlit": {} });
    let mut glowing = Gltf::quad();
    glowing.material()["emissiveTexture"] = json!({ "index": 0 });
    glowing.material()["emissiveFactor"] = json!([0.25, 0.25, 0.25]);
    glowing.material()["extensions"] = json!({ "KHR_materials_emissive_strength": { "emissiveStrength": 4 } });
    assert_twins("--set light.intensity=0 --set environment.intensity=0", |gltf| *gltf = glowing, unlit);
}

/// Adds an animation of node 0 or its weights from time 1 to time 3.
fn animate<const N: usize>(gltf: &mut Gltf, node: usize, path: &str, interpolation: &str, values: &[[f32; N]]) {
    let sampler = json!({ "input": gltf.accessor(&[[1.0_f32], [3.0]], F32), "output": gltf.accessor(values, F32), "interpolation": interpolation });
    if gltf.json["animations"].is_null() {
        gltf.json["animations"] = json!([{ "name": "idle" }, { "name": "move", "samplers": [], "channels": [] }]);
    }
    let animation = &mut gltf.json["animations"][1];
    let index = animation["samplers"].as_array().unwrap().len();
    animation["samplers"].as_array_mut().unwrap().push(sampler);
    animation["channels"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "sampler": index, "target": { "node": node, "path": path } }));
}

fn a_skinned_morphed_mesh_equals_its_posed_twin() {
    let bulge = [[0.0, 0.4, 0.0], [0.0; 3], [0.0; 3], [0.4, 0.0, 0.8]];
    let shares = [0.0_f32, 0.25, 1.0, 0.5];
    let rigged = |gltf: &mut Gltf| {
        let zeros = gltf.push("accessors", json!({ "componentType": F32, "count": 4, "type": "VEC3" }));
        gltf.primitive()["targets"] = json!([{ "POSITION": zeros }, { "POSITION": gltf.accessor(&bulge, F32) }]);
        // The bending joint is in the second set of influences. The root is also the parent of the mesh's node.
        gltf.attribute("JOINTS_0", &[[0_u8; 4]; 4], U8);
        gltf.attribute("WEIGHTS_0", &shares.map(|share| [1.0 - share, 0.0, 0.0, 0.0]), F32);
        gltf.attribute("JOINTS_1", &[[0_u16, 0, 1, 0]; 4], U16);
        gltf.attribute("WEIGHTS_1", &shares.map(|share| [0.0, 0.0, share, 0.0]), F32);
        let shifted = |x: f32| [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, x, 0.0, 0.0, 1.0];
        gltf.json["skins"] =
            json!([{ "joints": [0, 2], "inverseBindMatrices": gltf.accessor(&[shifted(0.0), shifted(-0.5)], F32) }]);
        gltf.json["nodes"] = json!([{ "translation": [0, 0.1, 0], "children": [1, 2] }, { "mesh": 0, "skin": 0, "translation": [5, 5, 5] }, { "translation": [0.5, 0, 0] }]);
        animate(gltf, 1, "weights", "LINEAR", &[[1.0], [0.0], [1.0], [1.0]]);
        animate(
            gltf,
            2,
            "rotation",
            "LINEAR",
            &[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -1.0, -1.0].map(|part: f32| part * 0.5_f32.sqrt())],
        );
    };
    // A quarter of the way: a quarter of the bulge, and a quarter of a right angle the short way round.
    let (sine, cosine) = libm::sincosf(std::f32::consts::FRAC_PI_8);
    let bend = |[x, y, z]: [f32; 3], pivot: f32, share: f32| {
        let turned = [pivot + cosine * (x - pivot) - sine * y, sine * (x - pivot) + cosine * y];
        [x + share * (turned[0] - x), y + share * (turned[1] - y), z]
    };
    assert_twins("--time 1.5 --set object.animation=move", rigged, |gltf| {
        let positions = [0, 1, 2, 3]
            .map(|at| bend([0, 1, 2].map(|axis| POSITIONS[at][axis] + 0.25 * bulge[at][axis]), 0.5, shares[at]));
        gltf.attribute("POSITION", &positions.map(|[x, y, z]| [x, y + 0.1, z]), F32);
        // Blending two turns shrinks x and y alike, so the inverse transpose stretches them by that factor squared.
        let normal = |at: usize| {
            let [x, y, z] = bend(NORMALS[at], 0.0, shares[at]);
            let shrink = 1.0 - 2.0 * shares[at] * (1.0 - shares[at]) * (1.0 - cosine);
            let length = ((x * x + y * y) / (shrink * shrink) + z * z).sqrt();
            [x / shrink / length, y / shrink / length, z / length]
        };
        gltf.attribute("NORMAL", &[0, 1, 2, 3].map(normal), F32);
    });
}

fn keys_are_interpolated_in_each_mode() {
    // Hermite at t = 1/4 over 2 s: 0.84375 p0 + 0.28125 out + 0.15625 p1 - 0.09375 in.
    let cases: [(&str, &[f32], f64, f32); 5] = [
        ("STEP", &[-0.2, 0.4], 2.9, -0.2),
        ("LINEAR", &[-0.2, 0.4], 1.5, -0.05),
        ("LINEAR", &[-0.2, 0.4], 0.0, -0.2),
        ("LINEAR", &[-0.2, 0.4], 9.0, 0.4),
        ("CUBICSPLINE", &[9.0, -0.2, 1.0, -2.0, 0.4, 9.0], 1.5, 0.3625),
    ];
    for (interpolation, keys, time, x) in cases {
        let moving = |gltf: &mut Gltf| {
            animate(gltf, 0, "translation", interpolation, &Vec::from_iter(keys.iter().map(|&x| [x, 0.0, 0.0])))
        };
        assert_twins(&format!("--time {time} --set object.animation=1"), moving, |gltf| {
            gltf.json["nodes"][0]["translation"] = json!([x, 0, 0])
        });
    }
}

/// The files are the suite's stalk, as gltfpack and glTF Transform compress it.
fn meshopt_and_draco() {
    let project = Project::new();
    let render = |path: &str| {
        project.render(&format!(
            "{} --size 128x128 --time 0.8 --exposure -1",
            crate::project::word(&crate::project::own_suite().join(path))
        ))
    };
    for name in ["stalk-meshopt.glb", "stalk-meshopt-khr.glb", "stalk-draco.glb"] {
        assert_alike(&render(&format!("../fixtures/{name}")), &render("assets/stalk.gltf"), name);
    }
}

fn an_unknown_optional_extension_warns_once() {
    let project = Project::new();
    let mut gltf = Gltf::quad();
    gltf.json["extensionsUsed"] = json!(["MADE_up"]);
    gltf.material()["extensions"] = json!({ "MADE_up": { "index": "anything" } });
    gltf.json["nodes"][0]["extensions"] = json!({ "MADE_up": [] });
    gltf.write(&project);
    assert_eq!(project.run("render m.gltf --size 8x8 --backend cpu -o a.png").stderr.matches("MADE_up").count(), 1);
    assert!(project.json("info m.gltf")["not_drawn"][0].as_str().unwrap().contains("MADE_up"));
}

fn anisotropic_filtering_keeps_slanted_stripes() {
    // A pixel covers one texel across and eight down; stripes two texels wide run down. They should survive whole.
    let project = Project::with_scene(
        "image = { size = [16, 16], samples = 1 }\ncamera = { position = [0, 5, 0], height = 1 }
        object = [{ shape = 'plane', material = { unlit = true, base_color_texture = 't.png', uv_scale = [0.125, 1] } }]",
    );
    image::GrayImage::from_fn(128, 128, |x, y| [if x / 2 % 2 == 0 && y % 2 == 0 { 255 } else { 0 }].into())
        .save(project.path("t.png"))
        .unwrap();
    for (taps, expected) in [(1, [0.25; 4]), (8, [0.5, 0.5, 0.0, 0.0])] {
        let pixels = project.render_linear(&format!("a.scene.toml --set image.anisotropy={taps}"));
        // Mips are stored in 8 bits of sRGB, whose step is 0.006 near a half.
        assert!(
            pixels.iter().zip(expected.iter().cycle()).all(|(pixel, expected)| (pixel[0] - expected).abs() < 0.01),
            "{taps} taps: {:?}",
            &pixels[..4]
        );
    }
}

fn many_primitives_share_one_long_accessor() {
    const VERTICES: usize = 200_000;
    let shared = |gltf: &mut Gltf| {
        gltf.attribute("POSITION", &POSITIONS.repeat(VERTICES / 4), F32);
        gltf.attribute("NORMAL", &NORMALS.repeat(VERTICES / 4), F32);
        gltf.attribute("TEXCOORD_0", &UVS.repeat(VERTICES / 4), F32);
        // Read whole for each, they would come to 38 GB, which is past the limit.
        let primitives = (0..6000_u32).map(|copy| {
            gltf.indices(&[0, 1, 2, 2, 1, 3].map(|corner| 4 * copy + corner), U32);
            gltf.primitive().clone()
        });
        gltf.json["meshes"][0]["primitives"] = Vec::from_iter(primitives).into();
    };
    assert_twins("", shared, unchanged);
}

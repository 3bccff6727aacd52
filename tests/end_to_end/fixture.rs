//! Small glTF files, built by the tests.

use serde_json::{Value, json};

use crate::project::Project;

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;

/// A slanted quad in the order of a strip, with normals that lean outwards.
pub const POSITIONS: [[f32; 3]; 4] = [[-0.75, 0.5, 0.0], [-0.5, -0.75, 0.25], [1.0, 0.75, -0.25], [0.75, -0.5, 0.0]];
pub const NORMALS: [[f32; 3]; 4] = [[-0.6, 0.0, 0.8], [0.0, -0.6, 0.8], [0.0, 0.6, 0.8], [0.6, 0.0, 0.8]];
pub const UVS: [[f32; 2]; 4] = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub bin: Vec<u8>,
    /// Other files that it needs.
    pub files: Vec<(String, Vec<u8>)>,
}

/// Texels of four colours, one of them transparent, in no symmetric pattern.
pub fn swatch(width: u32, height: u32) -> image::RgbaImage {
    const COLORS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [66, 130, 255, 255], [255, 255, 0, 0]];
    image::RgbaImage::from_fn(width, height, |x, y| COLORS[((x / 4 + 2 * (y / 4) + x / 8) % 4) as usize].into())
}

pub fn encode(image: &image::RgbaImage, format: image::ImageFormat) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

impl Gltf {
    /// The quad, with a texture.
    pub fn quad() -> Self {
        let json = json!({
            "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }], "accessors": [], "bufferViews": [],
            "meshes": [{ "primitives": [{ "material": 0 }] }], "images": [{ "uri": "t.png" }], "textures": [{ "source": 0 }],
            "materials": [{ "pbrMetallicRoughness": { "metallicFactor": 0.3, "roughnessFactor": 0.4, "baseColorTexture": { "index": 0 } } }],
        });
        let mut gltf = Self {
            json,
            bin: Vec::new(),
            files: vec![("t.png".into(), encode(&swatch(12, 8), image::ImageFormat::Png))],
        };
        gltf.attribute("POSITION", &POSITIONS, F32);
        gltf.attribute("NORMAL", &NORMALS, F32);
        gltf.attribute("TEXCOORD_0", &UVS, F32);
        gltf.indices(&[0_u16, 1, 2, 2, 1, 3], U16);
        gltf
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view<T: bytemuck::Pod>(&mut self, data: &[T]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.bin.len(), "byteLength": size_of_val(data) });
        self.bin.extend(bytemuck::cast_slice::<_, u8>(data));
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn accessor<T: bytemuck::Pod, const N: usize>(&mut self, data: &[[T; N]], component: u32) -> usize
    where
        [T; N]: bytemuck::Pod,
    {
        let kind = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let view = self.view(data);
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "count": data.len(), "type": kind }),
        )
    }

    /// Sets an attribute, and returns its accessor.
    pub fn attribute<T: bytemuck::Pod, const N: usize>(
        &mut self,
        name: &str,
        data: &[[T; N]],
        component: u32,
    ) -> &mut Value
    where
        [T; N]: bytemuck::Pod,
    {
        let accessor = self.accessor(data, component);
        self.primitive()["attributes"][name] = accessor.into();
        &mut self.json["accessors"][accessor]
    }

    pub fn indices<T: bytemuck::Pod>(&mut self, indices: &[T], component: u32) {
        self.primitive()["indices"] = self.accessor(indices.as_chunks::<1>().0, component).into();
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn material(&mut self) -> &mut Value {
        &mut self.json["materials"][0]
    }

    /// Makes a file the first image.
    pub fn image(&mut self, name: &str, bytes: Vec<u8>) {
        self.json["images"][0]["uri"] = name.into();
        self.files.push((name.into(), bytes));
    }

    pub fn require(&mut self, extension: &str) {
        self.json["extensionsUsed"] = json!([extension]);
        self.json["extensionsRequired"] = json!([extension]);
    }

    /// Adds a linear animation of one property, from time 0 to time 1.
    pub fn animate<const N: usize>(&mut self, name: &str, pointer: &str, values: [[f32; N]; 2]) {
        let sampler =
            json!({ "input": self.accessor(&[[0.0_f32], [1.0]], F32), "output": self.accessor(&values, F32) });
        let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
        let channels = [json!({ "sampler": 0, "target": target })];
        self.push("animations", json!({ "name": name, "samplers": [sampler], "channels": channels }));
    }

    /// Adds a node to the scene.
    pub fn root(&mut self, node: Value) -> usize {
        let index = self.push("nodes", node);
        self.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
        index
    }

    /// Binds every vertex to one joint of a new skin, whose joints are these new roots.
    pub fn skin(&mut self, joints: &[Value], used: u8) {
        self.attribute("JOINTS_0", &[[used, 0, 0, 0]; 4], U8);
        self.attribute("WEIGHTS_0", &[[1.0_f32, 0.0, 0.0, 0.0]; 4], F32);
        let joints = Vec::from_iter(joints.iter().map(|joint| self.root(joint.clone())));
        self.json["nodes"][0]["skin"] = self.push("skins", json!({ "joints": joints })).into();
    }

    /// Gives the material a normal map that leans every normal the same way.
    pub fn lean_normals(&mut self) {
        let map = image::RgbaImage::from_pixel(1, 1, [204, 166, 222, 255].into());
        self.image("n.png", encode(&map, image::ImageFormat::Png));
        *self.material() = json!({ "normalTexture": { "index": 0 }, "pbrMetallicRoughness": { "metallicFactor": 0 } });
    }

    /// Writes `m.gltf` and its files.
    pub fn write(&self, project: &Project) {
        let mut json = self.json.clone();
        let own =
            json["buffers"].as_array().and_then(|buffers| buffers.first()).filter(|first| !first.is_null()).cloned();
        json["buffers"] = Value::from_iter(
            [own.unwrap_or(json!({ "uri": "m.bin", "byteLength": self.bin.len() }))]
                .into_iter()
                .chain(json["buffers"].as_array().into_iter().flatten().skip(1).cloned()),
        );
        project.write("m.gltf", json.to_string());
        project.write("m.bin", &self.bin);
        self.files.iter().for_each(|(name, bytes)| project.write(name, bytes));
    }

    /// As a GLB, with a chunk of an unknown type after the binary one.
    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.bin.len() }]);
        let mut text = json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let chunk = |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
        let body =
            [chunk(b"JSON", &text), chunk(b"BIN\0", &self.bin), chunk(b"XTRA", &vec![7; self.bin.len()])].concat();
        [b"glTF", &2_u32.to_le_bytes(), &(12 + body.len() as u32).to_le_bytes(), &body[..]].concat()
    }

    pub fn render(&self, flags: &str) -> image::RgbaImage {
        self.project().render(&format!("m.gltf {VIEW} {flags}"))
    }

    /// A new folder that holds it.
    pub fn project(&self) -> Project {
        let project = Project::new();
        self.write(&project);
        project
    }

    /// The quad after a change.
    pub fn quad_with(change: impl FnOnce(&mut Self)) -> Self {
        let mut gltf = Self::quad();
        change(&mut gltf);
        gltf
    }
}

pub const VIEW: &str = "--size 96x96 --set camera.position=[0,0,3] --set light.direction=[-1,-0.5,-1]";

/// Checks that two changes to the quad draw alike.
#[track_caller]
pub fn assert_twins(flags: &str, case: impl FnOnce(&mut Gltf), plain: impl FnOnce(&mut Gltf)) {
    crate::project::assert_alike(&Gltf::quad_with(case).render(flags), &Gltf::quad_with(plain).render(""), "the twins");
}

pub type Change = fn(&mut Gltf);

pub fn unchanged(_: &mut Gltf) {}

//! What must hold for any WGSL: each function is refused, or runs on both drivers without a panic.

use std::sync::Arc;

use lanes::number::{Backend, Host, to_rows};
use lanes::prelude::*;
use lanes::wgsl::{Arithmetic, Binding, Sym, record};
use shader::binding::{Bound, Compare, Resources, Sampler, Texels, Texture, TextureHeader, TextureLevel};
use shader::{
    Call, File, GlobalKind, Invocation, Lanes, Linkage, Modules, Neighbours, Program, Shader, Source, Subject,
};

/// The bytes of every buffer. They follow the rows of the one texture.
const BUFFER_BYTES: usize = 4096;

struct NoModules;

impl Modules for NoModules {
    fn own_path(&self) -> Vec<String> {
        vec!["input".into()]
    }

    fn read(&self, _: &str, _: &[String]) -> Result<File, String> {
        Err("there is none".into())
    }
}

/// Returns whether the text is a valid module.
pub fn wgsl(bytes: &[u8]) -> bool {
    let file = File { name: "input.wgsl".into(), text: String::from_utf8_lossy(bytes).into() };
    let library = File { name: "diptych.wgsl".into(), text: "struct MeshVertex { position: vec3f }".into() };
    let source = Source::joined([file]);
    let source = if source.is_wesl() { source.resolved(&Default::default(), &NoModules) } else { Ok(source) };
    let Ok(shader) = source.and_then(|source| Shader::with_library(&source, library)).map(Arc::new) else {
        return false;
    };
    let linkage = linkage(&shader);
    for function in shader.functions().take(8) {
        if let Ok(program) = Program::new(&shader, &function, &linkage) {
            run(&program, shader.word_counts(&function)[0]);
            program.traced().into_iter().for_each(|traced| run(&traced, shader.word_counts(&function)[0]));
        }
    }
    true
}

fn linkage(shader: &Shader) -> Linkage {
    let bound = shader.globals().filter_map(|global| {
        let bound = match global.kind.ok()? {
            GlobalKind::Uniform(ty) | GlobalKind::Storage(ty) if ty.bytes() > BUFFER_BYTES => return None,
            GlobalKind::Uniform(_) | GlobalKind::Storage(_) => Bound::Buffer { row: 3, bytes: BUFFER_BYTES as u32 },
            GlobalKind::Texture(_) => Bound::Texture(Texture { row: 0, texels: Some(Texels::Words), has_mips: true }),
            GlobalKind::Sampler { compares } => Bound::Sampler(Sampler {
                is_linear: true,
                compare: compares.then_some(Compare::Less),
                ..Sampler::default()
            }),
        };
        Some((global.index, bound))
    });
    Linkage { bound: bound.collect(), neighbours: Neighbours::Quad, ..Linkage::default() }
}

fn invocation<F: Real>(words: usize) -> Invocation<F> {
    let mut invocation = Invocation::new(0.into(), Lanes::of(true.into()), Subject::Pixel, Value::zeroed());
    invocation.parameters[0] = (0..words).map(|word| (word as i32).wrapping_mul(0x3E77_7777).into()).collect();
    invocation
}

fn run(program: &Arc<Program>, words: usize) {
    let mut rows = Vec::new();
    to_rows(
        TextureHeader { texels: BufferHandle::new(0), levels: 2.into(), format: (Texels::Words as i32).into() },
        &mut rows,
    );
    for (side, first) in [(2, 0), (1, 24)] {
        to_rows(TextureLevel::<f32> { size: [side, side, 6].map(Int::from), first: first.into() }, &mut rows);
    }
    rows.resize(3 + BUFFER_BYTES / 16, [0x3F00_0000, 1, -1, 0]);
    let pool: &[&[i32]] = &[&[0x3F00_0000; 4 * 30]];
    let call = Call { program: program.clone(), invocation: invocation(words) };
    let resources = Resources::<Host> { records: rows.as_flattened(), rows: pool, texels: pool };
    let outcome = call.run(&resources);
    program.read_trace(&outcome.log);
    call.endless_loop(outcome.endless_loop);

    let [records, rows, texels, log] = ["records", "rows", "texels", "log"].map(Binding::named);
    record(Arithmetic::Pinned, || {
        Sym::open_function("main", "");
        Sym::close_function(None, || program.record(&Resources { records, rows, texels }, log, &mut invocation(words)));
    });
}

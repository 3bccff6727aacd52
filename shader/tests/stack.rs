//! Whatever is within the limits fits on the stack.

use std::sync::Arc;

use shader::limits::{BRACKETS, CHAIN, DECLARATIONS, NESTING};
use shader::{File, Linkage, Modules, Program, Shader, Source};

struct NoModules;

impl Modules for NoModules {
    fn own_path(&self) -> Vec<String> {
        vec!["a".into()]
    }

    fn read(&self, _: &str, _: &[String]) -> Result<File, String> {
        Err("there is none".into())
    }
}

#[test]
fn the_deepest_shaders_compile() {
    let [chain, brackets] = [CHAIN - 4, BRACKETS - 4];
    let calls = String::from_iter(
        (1..NESTING - 4).map(|n| format!("fn g{n}(x: vec4f) -> vec4f {{ return g{}(x); }}\n", n - 1)),
    );
    let last = DECLARATIONS - NESTING - 4;
    let constants =
        String::from_iter((0..last).map(|n| format!("const c{n} = c{};", n + 1))) + &format!("const c{last} = 1.0;");
    let bodies = [
        format!("return x{};", " + x".repeat(chain)),
        format!("return vec4f({}vec4i(x));", "~".repeat(chain)),
        format!("return x{};", ".yzwx".repeat(chain)),
        format!("return {}x{};", "(".repeat(brackets), ")".repeat(brackets)),
        format!("return {}x{};", "sin(".repeat(brackets), ")".repeat(brackets)),
        format!("{} {{}} return x;", "if x.x > 0 { return -x; } else ".repeat(chain / 4)),
        format!("{}return x;{} return -x;", "if x.x > 0 {".repeat(brackets), "}".repeat(brackets)),
        format!("return g{}(x);", NESTING - 5),
        format!("return x * c0; }} {constants} fn last() {{"),
    ];
    for body in bodies {
        let text = format!(
            "fn f(x: vec4f) -> vec4f {{ {body} }}
fn g0(x: vec4f) -> vec4f {{ return x; }}
{calls}"
        );
        let shader = shader::on_large_stack(|| {
            let source = Source::joined([File { name: "a".into(), text }]).resolved(&Default::default(), &NoModules);
            Arc::new(Shader::new(source.unwrap()).unwrap())
        })
        .unwrap();
        let function = shader.functions().find(|function| function.name == "f").unwrap();
        assert!(on_stack(2 << 20, move || Program::new(&shader, &function, &Linkage::default())
            .unwrap()
            .traced()
            .is_ok()));
    }
}

fn on_stack<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> T {
    std::thread::Builder::new().stack_size(bytes).spawn(work).unwrap().join().unwrap()
}

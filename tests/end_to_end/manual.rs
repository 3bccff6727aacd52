//! Follows the tutorial, the recipes and the examples of shaders as a reader would. A code block's info string says what to do with it:
//!
//! | Info string | Action |
//! |---|---|
//! | `console` | Runs each `$ diptych` line with no GPU driver, and checks its output. `# exit status N` expects a failure |
//! | `console gpu` | The same, with an adapter |
//! | `toml FILE`, `wgsl FILE` | Writes the file |
//! | `diff FILE` | Replaces the `-` lines of the file with the `+` lines |
//! | `rust...` | None here: `src/lib.rs` makes it a doctest |
//! | `LANGUAGE not-run` | None: it installs or builds something |
//!
//! Any other block fails the test. In quoted output, `...` alone stands for any lines, and at the end of a line for the
//! rest of it.

use std::path::Path;

use golden::Golden;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};

use crate::project::{BALL, Project, with_slashes};

crate::tests! {
    Nothing the_tutorial_runs_as_written,
    Nothing the_recipes_run_as_written,
    Nothing the_examples_of_shaders_run_as_written,
    Gpu the_recipes_for_a_gpu_run_as_written,
    Nothing every_rust_block_is_a_doctest,
    Nothing quoted_output_may_only_omit_what_it_marks,
}

const ELLIPSIS: &str = "...";

struct Block {
    info: String,
    text: String,
}

/// A second-level heading, and the code blocks under it.
#[derive(Default)]
struct Section {
    heading: String,
    blocks: Vec<Block>,
}

impl Section {
    fn needs_gpu(&self) -> bool {
        self.blocks.iter().any(|block| block.info == "console gpu")
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(file: &str) -> String {
    std::fs::read_to_string(repository().join(file)).unwrap().replace("\r\n", "\n")
}

fn sections(page: &str) -> Vec<Section> {
    let markdown = read(page);
    let mut sections = vec![Section::default()];
    let mut info = String::new();
    let mut text = String::new();
    for event in Parser::new(&markdown) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Start(Tag::CodeBlock(kind)) => {
                text.clear();
                info = match kind {
                    CodeBlockKind::Fenced(info) => info.to_string(),
                    CodeBlockKind::Indented => String::new(),
                };
            }
            Event::Text(piece) | Event::Code(piece) => text.push_str(&piece),
            Event::End(TagEnd::Heading(HeadingLevel::H2)) => {
                sections.push(Section { heading: text.clone(), blocks: Vec::new() });
            }
            Event::End(TagEnd::CodeBlock) => {
                sections.last_mut().unwrap().blocks.push(Block { info: info.clone(), text: text.clone() });
            }
            _ => {}
        }
    }
    sections.retain(|section| !section.blocks.is_empty());
    sections
}

fn is_quote_of(quoted: &[&str], output: &[&str]) -> bool {
    match quoted {
        [] => output.is_empty(),
        [ELLIPSIS, rest @ ..] => (0..=output.len()).any(|skipped| is_quote_of(rest, &output[skipped..])),
        [line, rest @ ..] => output.first().is_some_and(|printed| {
            let is_alike = line.strip_suffix(ELLIPSIS).map_or(printed == line, |start| printed.starts_with(start));
            is_alike && is_quote_of(rest, &output[1..])
        }),
    }
}

fn run_command(project: &Project, command: &str, quoted: &[&str]) {
    let (line, status) = command.split_once("# exit status ").unwrap_or((command, "0"));
    let arguments = line.strip_prefix("$ diptych ").unwrap_or_else(|| panic!("cannot run {command:?}"));
    let run = project.expect(status.parse().unwrap(), arguments);
    let printed = with_slashes(&(run.stderr + run.stdout.as_str()));
    let is_from_mesa = |line: &str| line.contains("XDG_RUNTIME_DIR");
    let output = Vec::from_iter(printed.lines().map(str::trim_end).filter(|line| !is_from_mesa(line)));
    assert!(
        is_quote_of(quoted, &output),
        "{command}\nthe manual shows:\n{}\nit printed:\n{printed}",
        quoted.join("\n")
    );
}

fn run_transcript(project: &Project, transcript: &str) {
    let lines = Vec::from_iter(transcript.lines());
    for exchange in lines.chunk_by(|_, next| !next.starts_with("$ ")) {
        run_command(project, exchange[0], &exchange[1..]);
    }
}

fn apply_diff(project: &Project, file: &str, diff: &str) {
    let side = |sign: char| Vec::from_iter(diff.lines().filter_map(|line| line.strip_prefix(sign))).join("\n");
    project.replace(file, &side('-'), &side('+'));
}

fn follow(project: &Project, section: &Section) {
    for block in &section.blocks {
        match Vec::from_iter(block.info.split([' ', ',']))[..] {
            [_, "not-run"] | ["rust", ..] => {}
            ["console"] | ["console", "gpu"] => run_transcript(project, &block.text),
            ["toml" | "wgsl", file] => project.write(file, &block.text),
            ["diff", file] => apply_diff(project, file, &block.text),
            _ => panic!("{}: a block of {:?} is neither run nor marked `not-run`", section.heading, block.info),
        }
    }
}

/// Sets up the tutorial's project, and whatever else the recipe's text says that the reader has.
fn prepare(project: &Project, recipe: &Section) {
    project.run("init");
    project.run("bless");
    let model = read("tests/suite/assets/stalk.gltf");
    match recipe.heading.as_str() {
        "Review a pull request that touches models" => {
            project.write("assets/stalk.gltf", &model);
            project.git(&["init -b main", "add .", "commit -m first"]);
        }
        "Check a compression" => {
            project.write("assets/stalk.gltf", &model);
            // A change of about that size stands in for the tool's.
            project.write("small.gltf", model.replace(r#"Factor": 0.4"#, r#"Factor": 0.401"#));
        }
        "Test a repository of models" => project.write("assets/stalk.gltf", &model),
        "Split a suite into shards" => {
            project.write("scenes/second.scene.toml", BALL);
            project.run("bless");
        }
        "Test another engine's screenshots" => {
            project.run("render scenes/first.scene.toml -o approved/menu.png");
            project.run("render scenes/first.scene.toml -o build/shots/menu.png --exposure=-0.1");
            project.write("approved/level.png", project.read("approved/menu.png"));
        }
        "Upgrade goldens" => {
            let path = project.path("scenes/goldens/first.png");
            let mut record = Golden::read(&path).unwrap().unwrap().record.unwrap();
            record.revision -= 1;
            let darker = project.render("scenes/first.scene.toml --exposure=-0.1");
            let picture = diptych::Picture::from_rgba8([darker.width(), darker.height()], darker.as_raw());
            Golden::write(&path, &picture, &record).unwrap();
        }
        _ => {}
    }
}

fn follow_recipes(with_gpu: bool) {
    let mut recipes = sections("docs/recipes.md");
    recipes.retain(|recipe| recipe.needs_gpu() == with_gpu);
    assert!(!recipes.is_empty());
    for recipe in &recipes {
        let project = if with_gpu { Project::new() } else { Project::new().without_drivers() };
        prepare(&project, recipe);
        follow(&project, recipe);
    }
}

fn the_tutorial_runs_as_written() {
    let project = Project::new().without_drivers();
    for step in sections("docs/tutorial.md") {
        follow(&project, &step);
    }
    assert!(project.path("scenes/goldens/first.png").exists());
}

fn the_examples_of_shaders_run_as_written() {
    for page in ["README.md", "docs/custom-shading.md", "docs/passes.md"] {
        let project = Project::new().without_drivers();
        let mut steps = sections(page);
        steps.retain(|step| step.blocks.iter().any(|block| block.info == "console"));
        assert!(!steps.is_empty(), "{page}");
        steps.iter().for_each(|step| follow(&project, step));
    }
}

fn the_recipes_run_as_written() {
    follow_recipes(false);
}

fn the_recipes_for_a_gpu_run_as_written() {
    follow_recipes(true);
}

fn every_rust_block_is_a_doctest() {
    let library = read("src/lib.rs");
    let names = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = names.map(|name| format!("docs/{}", name.to_str().unwrap())).chain(["README.md".to_string()]);
    // The architecture page quotes private code.
    for page in pages.filter(|page| page.ends_with(".md") && page != "docs/architecture.md") {
        let blocks = sections(&page).into_iter().flat_map(|section| section.blocks);
        for block in blocks.filter(|block| block.info.starts_with("rust")) {
            assert!(!block.info.contains("ignore"), "{page} has a Rust block that is not compiled");
            assert!(library.contains(&format!("include_str!(\"../{page}\")")), "src/lib.rs does not include {page}");
        }
    }
}

fn quoted_output_may_only_omit_what_it_marks() {
    let output = ["one", "two words", "three"];
    assert!(is_quote_of(&["one", "two ...", "three"], &output));
    assert!(is_quote_of(&["...", "three", "..."], &output));
    assert!(!is_quote_of(&["one", "three"], &output));
    assert!(!is_quote_of(&["one", "two", "three"], &output));
    assert!(!is_quote_of(&["...", "two words"], &output));
    assert!(!is_quote_of(&["...", "three", "...", "one"], &output));
}

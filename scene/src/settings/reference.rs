//! Checks the manual's tables of keys against the keys that the readers ask for.

use std::cell::RefCell;
use std::collections::BTreeSet;

use shared_math::effects::ScreenEffect;
use strum::VariantArray;

use super::Settings;
use super::document::Node;

const PAGES: [&str; 7] =
    ["path-tracing", "scene-file", "large-scenes", "effects", "post-processing", "custom-shading", "passes"];

const OTHER_TABLES: &str = "fog = {}\nfloor = {}\nemitter = [{}]\npass = [{ shader = 'a' }]\n\
    object = [{ shape = 'box', lod = {}, instances = [{}] }, { shape = 'box', grid = { count = 1, spacing = 1 } }]\n\
    light = [{}, { kind = 'spot' }, { kind = 'area' }]\ntext = [{ text = 'a' }]\nline = [{ from = [0, 0, 0], to = [1, 0, 0] }]\n\
    volume = [{ vignette = {}, grade = {}, bloom = {} }, { shape = 'box', half_extents = [1, 1, 1] }, { shape = 'sphere', radius = 1 }]";

thread_local!(static KNOWN: RefCell<BTreeSet<String>> = RefCell::default());

pub fn note(keys: &[&str]) {
    KNOWN.with_borrow_mut(|known| known.extend(keys.iter().map(ToString::to_string)));
}

/// The words between backticks. A star after them stands for a texture of that name too.
fn quoted(text: &str) -> BTreeSet<String> {
    let pieces = Vec::from_iter(text.split('`'));
    let words = pieces[1..].as_chunks().0.iter().flat_map(|[code, after]| {
        let words = code.split(|letter: char| !letter.is_ascii_lowercase() && letter != '_').map(String::from);
        words.chain(after.starts_with('*').then(|| format!("{code}_texture")))
    });
    words.filter(|word| !word.is_empty()).collect()
}

#[test]
fn the_manual_has_every_key_and_no_other() {
    let effects = String::from_iter(
        ScreenEffect::VARIANTS
            .iter()
            .filter(|&&effect| effect != ScreenEffect::EnvironmentShadows)
            .map(|effect| format!("{} = {{}}\n", effect.name())),
    );
    let read = Node::parse(&(effects + OTHER_TABLES)).and_then(|root| Settings::read(&root, 0, &[]));
    read.unwrap_or_else(|problem| panic!("{}", problem.1));
    let page = |name| std::fs::read_to_string(format!("{}/../docs/{name}.md", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let known = KNOWN.take();
    let manual = PAGES.map(page).concat();
    let mentioned = BTreeSet::from_iter(manual.lines().flat_map(quoted));
    assert_eq!(Vec::from_iter(known.difference(&mentioned)), [""; 0], "these are not in the manual");

    let rows = manual.split("\n\n").filter(|block| block.starts_with("| Key |")).flat_map(str::lines);
    let listed = BTreeSet::from_iter(rows.flat_map(|row| quoted(row.split('|').nth(1).unwrap())));
    assert!(listed.len() > 80);
    assert_eq!(Vec::from_iter(listed.difference(&known)), [""; 0], "these are not keys");
}

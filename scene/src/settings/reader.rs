//! Reading typed, range-checked values from a table, and refusing the keys that nothing asked for.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use assets::error::invalid;
use strum::VariantArray;

use super::Selector;
use super::document::{Node, Problem, SourceLine, Value};

pub type Range = RangeInclusive<f64>;
pub type Read<T> = Result<Option<T>, Problem>;

pub struct Table<'a> {
    /// The dotted path of the table, with its final dot.
    prefix: String,
    line: Option<SourceLine>,
    entries: &'a BTreeMap<String, Node>,
    known: Vec<&'static str>,
}

pub const PLACE: Range = -1e9..=1e9;
pub const LENGTH: Range = 1e-9..=1e9;
pub const STRENGTH: Range = 0.0..=1e12;
pub const UNIT: Range = 0.0..=1.0;
pub const ANGLE: Range = -1e6..=1e6;

/// A table that has not been read yet, and may be absent.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    pub(super) path: String,
    pub(super) node: Option<Node>,
}

static NO_ENTRIES: BTreeMap<String, Node> = BTreeMap::new();

impl<'a> Table<'a> {
    /// Runs `read` on a table, which may be absent, and then checks that it left no key unread.
    pub fn read<T>(
        path: &str,
        node: Option<&'a Node>,
        read: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let entries = match node {
            None => &NO_ENTRIES,
            Some(Node { value: Value::Table(entries), .. }) => entries,
            Some(node) => return Err(mismatch(path, node, "a table")),
        };
        let prefix = if path.is_empty() { String::new() } else { format!("{path}.") };
        let mut table = Self { prefix, line: node.and_then(|node| node.line), entries, known: Vec::new() };
        let result = read(&mut table)?;
        #[cfg(test)]
        super::reference::note(&table.known);
        table.refuse_unknown()?;
        Ok(result)
    }

    /// Call this before checks across keys, so that a misspelt key is not reported as a missing one.
    pub fn refuse_unknown(&self) -> Result<(), Problem> {
        let unknown = self.entries.iter().filter(|(key, _)| !self.known.contains(&key.as_str()));
        let Some((key, node)) = unknown.min_by_key(|(_, node)| node.line) else { return Ok(()) };
        let likeness = |known: &&&str| (strsim::jaro_winkler(&key.to_lowercase(), known) * 1e6) as u32;
        let Some(nearest) = self.known.iter().max_by_key(likeness) else {
            return Err(Problem(node.line, invalid!("unknown key `{}{key}`; this table has no keys", self.prefix)));
        };
        Err(Problem(
            node.line,
            invalid!("unknown key `{0}{key}`; the nearest valid key is `{0}{nearest}`", self.prefix),
        ))
    }

    /// Offers keys that were read elsewhere as corrections of a misspelt one.
    pub fn suggest(&mut self, keys: &[&'static str]) {
        self.known.extend(keys);
    }

    /// Fails if a key that has no default is absent.
    pub fn required<T>(&self, key: &str, value: Option<T>) -> Result<T, Problem> {
        self.refuse_unknown()?;
        value.ok_or_else(|| self.problem(key, "must be given"))
    }

    pub fn line(&self) -> Option<SourceLine> {
        self.line
    }

    /// The line to blame for these keys: the project's if one of them is inherited, and else this table's.
    pub fn line_for(&self, keys: &[&str]) -> Option<SourceLine> {
        let mut lines = keys.iter().filter_map(|key| self.entries.get(*key)?.line);
        lines.find(|line| matches!(line, SourceLine::Project(..))).or(self.line)
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    /// An error about a key, for checks that go beyond its own value.
    pub fn problem(&self, key: &str, cause: &str) -> Problem {
        let line = self.entries.get(key).map_or(self.line, |node| node.line);
        Problem(line, invalid!("`{}{key}` {cause}", self.prefix))
    }

    fn node(&mut self, key: &'static str) -> Option<&'a Node> {
        self.known.push(key);
        self.entries.get(key)
    }

    pub fn is_text(&self, key: &str) -> bool {
        self.entries.get(key).is_some_and(|node| node.value.text().is_some())
    }

    /// Reads a value that `convert` accepts. Otherwise the error says that it "must be" `expected`.
    pub fn custom<T>(
        &mut self,
        key: &'static str,
        expected: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Read<T> {
        let Some(node) = self.node(key) else { return Ok(None) };
        convert(&node.value).map(Some).ok_or_else(|| mismatch(&format!("{}{key}", self.prefix), node, expected))
    }

    pub fn table<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        Self::read(&format!("{}{key}", self.prefix), self.node(key), read)
    }

    /// Like [`table`](Self::table), for one that counts only if it is there and does not say `enabled = false`.
    pub fn optional<T>(&mut self, key: &'static str, read: impl FnOnce(&mut Self) -> Result<T, Problem>) -> Read<T> {
        if self.node(key).is_none() {
            return Ok(None);
        }
        self.table(key, |table| {
            let is_enabled = table.flag("enabled")?.unwrap_or(true);
            Ok(Some(read(table)?).filter(|_| is_enabled))
        })
    }

    pub fn tables<T>(
        &mut self,
        key: &'static str,
        read: impl Fn(&mut Self) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        let path = format!("{}{key}", self.prefix);
        match self.node(key) {
            None => Ok(Vec::new()),
            Some(Node { value: Value::List(items), .. }) => items
                .iter()
                .enumerate()
                .map(|(index, item)| Self::read(&format!("{path}.{index}"), Some(item), &read))
                .collect(),
            Some(node) => Err(mismatch(&path, node, &format!("a list of tables, each headed [[{key}]]"))),
        }
    }

    /// A value that can be read only once a registry or a shader says what it must be.
    pub fn deferred(&mut self, key: &'static str) -> Parameters {
        Parameters { path: format!("{}{key}", self.prefix), node: self.node(key).cloned() }
    }

    pub fn flag(&mut self, key: &'static str) -> Read<bool> {
        self.custom(key, "true or false", |value| if let Value::Flag(flag) = value { Some(*flag) } else { None })
    }

    pub fn text(&mut self, key: &'static str) -> Read<String> {
        self.custom(key, "text in quotes", |value| value.text().map(String::from))
    }

    /// A path, in which a backslash separates folders on every system.
    pub fn path(&mut self, key: &'static str) -> Read<String> {
        self.text(key)?.map(|path| self.checked_path(key, &path)).transpose()
    }

    /// One [path](Self::path), or a list of them.
    pub fn paths(&mut self, key: &'static str) -> Read<Vec<String>> {
        let paths = self.custom(key, "a path in quotes, or a list of them", |value| {
            one_or_more(value, |path| path.text().map(String::from))
        })?;
        paths.map(|paths| paths.iter().map(|path| self.checked_path(key, path)).collect()).transpose()
    }

    fn checked_path(&self, key: &str, path: &str) -> Result<String, Problem> {
        if path.contains(char::is_control) {
            let cause = "has a control character: in double quotes a backslash starts an escape; write `/`, or use 'single quotes'";
            return Err(self.problem(key, cause));
        }
        Ok(path.replace('\\', "/"))
    }

    pub fn number(&mut self, key: &'static str, range: Range) -> Read<f64> {
        self.custom(key, &format!("a number {}", describe(&range)), |value| number(value, &range))
    }

    pub fn whole(&mut self, key: &'static str, range: Range) -> Read<u32> {
        self.custom(key, &format!("a whole number {}", describe(&range)), |value| whole(value, &range))
    }

    pub fn numbers<const N: usize>(&mut self, key: &'static str, range: Range) -> Read<[f64; N]> {
        self.custom(key, &format!("{N} numbers {}", describe(&range)), |value| list(value, |item| number(item, &range)))
    }

    /// Three colour channels and an optional alpha.
    pub fn color(&mut self, key: &'static str, range: Range) -> Read<[f64; 4]> {
        let expected = format!("3 numbers {}, and optionally an alpha from 0 to 1", describe(&range));
        self.custom(key, &expected, |value| {
            let opaque = list(value, |item| number(item, &(0.0..=f64::MAX))).map(|[r, g, b]| [r, g, b, 1.0]);
            let color = opaque.or_else(|| list(value, |item| number(item, &(0.0..=f64::MAX))))?;
            (color[..3].iter().all(|channel| range.contains(channel)) && color[3] <= 1.0).then_some(color)
        })
    }

    pub fn choice<T: Copy>(&mut self, key: &'static str, options: &[(&str, T)]) -> Read<T> {
        let names: Vec<_> = options.iter().map(|(name, _)| *name).collect();
        self.custom(key, &format!("one of {}", names.join(", ")), |value| {
            let spelling = if let Value::Text(text) = value { text.clone() } else { value.to_string() };
            options.iter().find(|(name, _)| *name == spelling).map(|(_, option)| *option)
        })
    }

    /// One of an enum's variants, by its name.
    pub fn variant<T: VariantArray + Copy + Into<&'static str>>(&mut self, key: &'static str) -> Read<T> {
        self.choice(key, &Vec::from_iter(T::VARIANTS.iter().map(|&variant| (variant.into(), variant))))
    }

    pub fn selector(&mut self, key: &'static str) -> Read<Selector> {
        self.custom(key, "a name or an index", selector)
    }

    /// One selector, or a list of them.
    pub fn selectors(&mut self, key: &'static str) -> Read<Vec<Selector>> {
        self.custom(key, "a name or an index, or a list of them", |value| match value {
            Value::List(items) => items.iter().map(|item| selector(&item.value)).collect(),
            _ => selector(value).map(|only| vec![only]),
        })
    }
}

fn selector(value: &Value) -> Option<Selector> {
    match value {
        Value::Text(name) => Some(Selector::Name(name.clone())),
        _ => whole(value, &(0.0..=1e9)).map(|index| Selector::Index(index as usize)),
    }
}

pub fn number(value: &Value, range: &Range) -> Option<f64> {
    if let Value::Number(number) = value { range.contains(number).then_some(*number) } else { None }
}

pub fn whole(value: &Value, range: &Range) -> Option<u32> {
    number(value, range).filter(|number| number.fract() == 0.0).map(|number| number as u32)
}

pub fn list<T, const N: usize>(value: &Value, item: impl Fn(&Value) -> Option<T>) -> Option<[T; N]> {
    let Value::List(items) = value else { return None };
    items.iter().map(|node| item(&node.value)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// One value, or a list of them that is not empty.
pub fn one_or_more<T>(value: &Value, item: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    match value.items() {
        Some([]) => None,
        Some(items) => items.iter().map(|node| item(&node.value)).collect(),
        None => Some(vec![item(value)?]),
    }
}

fn describe(range: &Range) -> String {
    let spell = |bound: f64| {
        let long = bound != 0.0 && !(1e-3..1e6).contains(&bound.abs());
        if long { format!("{bound:e}") } else { bound.to_string() }
    };
    format!("from {} to {}", spell(*range.start()), spell(*range.end()))
}

pub fn mismatch(path: &str, node: &Node, expected: &str) -> Problem {
    let origin = if node.line.is_none() { ", as an override has it" } else { "" };
    Problem(node.line, invalid!("`{path}` must be {expected}, not {:.80}{origin}", node.value.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs `read` on the table `t` in some TOML. An error is given as its line and its cause.
    fn outcome<T>(text: &str, read: impl FnOnce(&mut Table) -> Result<T, Problem>) -> Result<T, (usize, String)> {
        let root = Node::parse(&format!("[t]\n{text}")).unwrap_or_else(|problem| panic!("{}", problem.1));
        Table::read("t", root.get("t"), read).map_err(|Problem(line, fault)| match line {
            Some(SourceLine::Own(line)) => (line, fault.to_string()),
            _ => panic!("{fault} has no line"),
        })
    }

    #[test]
    fn a_number_must_lie_in_its_range() {
        let unit = |text| outcome(text, |table| table.number("a", UNIT));
        assert_eq!([unit(""), unit("a = 1"), unit("a = 0.25")], [Ok(None), Ok(Some(1.0)), Ok(Some(0.25))]);
        assert_eq!(unit("\na = 1.5"), Err((3, "`t.a` must be a number from 0 to 1, not 1.5".into())));
        assert!(unit("a = nan").is_err() && unit("a = '1'").is_err());
    }

    #[test]
    fn a_whole_number_may_be_written_as_a_float() {
        let whole = |text| outcome(text, |table| table.whole("a", 0.0..=9.0)).ok();
        assert_eq!([whole("a = 3.0"), whole("a = 3.5")], [Some(Some(3)), None]);
    }

    #[test]
    fn a_colour_gets_an_alpha_of_one() {
        let color = |text| outcome(text, |table| table.color("a", 0.0..=9.0)).ok().flatten();
        assert_eq!(color("a = [2, 0, 1]"), Some([2.0, 0.0, 1.0, 1.0]));
        assert_eq!([color("a = [0, 0, 0, 2]"), color("a = [0, 0]")], [None; 2]);
    }

    #[test]
    fn an_unread_key_is_refused_with_the_nearest_one() {
        let error = outcome("radious = 1", |table| Ok([table.flag("enabled")?, table.flag("radius")?])).unwrap_err();
        assert_eq!(error, (2, "unknown key `t.radious`; the nearest valid key is `t.radius`".into()));
    }

    #[test]
    fn a_disabled_table_is_checked_but_does_not_count() {
        let optional = |text| outcome(text, |table| table.optional("a", |table| table.number("b", UNIT)));
        assert_eq!(
            [optional(""), optional("a = {}"), optional("a.enabled = false")],
            [Ok(None), Ok(Some(None)), Ok(None)]
        );
        assert!(optional("a = { enabled = false, b = 2 }").is_err());
    }

    #[test]
    fn a_backslash_in_a_path_separates_folders() {
        let path = |text| outcome(text, |table| table.path("a"));
        assert_eq!(path(r"a = 'maps\new.png'"), Ok(Some("maps/new.png".into())));
        assert!(path(r#"a = "maps\new.png""#).unwrap_err().1.contains("control character"));
    }
}

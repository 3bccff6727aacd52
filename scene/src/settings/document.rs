//! A scene file as a tree of values that remember where they came from, with overrides applied.

use std::collections::BTreeMap;

use assets::error::{Fault, SceneError, invalid};
use assets::id::AssetId;
use assets::limits;
use shader::ShaderError;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Override;

/// The tables that a scene can have several of.
const LISTS: [&str; 7] = ["object", "light", "volume", "emitter", "line", "text", "pass"];

/// Overriding the first key of a pair removes the others from its table, since they would contradict it.
const ALTERNATIVES: [(&str, &[&str]); 8] = [
    ("environment.file", &["preset"]),
    ("environment.preset", &["file"]),
    (
        "camera.from_model",
        &["position", "target", "up", "azimuth", "elevation", "margin", "fov", "height", "near", "far"],
    ),
    ("camera.position", &["from_model", "azimuth", "elevation", "margin"]),
    ("camera.azimuth", &["from_model", "position"]),
    ("camera.elevation", &["from_model", "position"]),
    ("camera.fov", &["height"]),
    ("camera.height", &["fov"]),
];

#[derive(Clone, Debug)]
pub enum Value {
    Flag(bool),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    Table(BTreeMap<String, Node>),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// `None` for what did not come from the file.
    pub line: Option<SourceLine>,
}

/// The line that a value stands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceLine {
    /// In the file that is being read.
    Own(usize),
    /// In a `diptych.toml` that it inherits from: the index of that among its project's files, and the line.
    Project(usize, usize),
}

/// A fault, and the line that has it.
pub struct Problem(pub Option<SourceLine>, pub Fault);

impl Problem {
    pub fn in_file(self, file: &AssetId) -> SceneError {
        self.in_case(file, &[])
    }

    /// Converts it to an error in whichever file has the line: the scene's or a project's.
    pub fn in_case(self, file: &AssetId, projects: &[AssetId]) -> SceneError {
        let Self(line, fault) = self;
        match line {
            Some(SourceLine::Own(line)) => fault.in_file(file).at_line(line),
            Some(SourceLine::Project(index, line)) if index < projects.len() => {
                fault.within(format_args!("as applied to {file}")).in_file(&projects[index]).at_line(line)
            }
            _ => fault.in_file(file),
        }
    }
}

impl From<ShaderError> for Problem {
    fn from(error: ShaderError) -> Self {
        Self(None, in_shader(error).into())
    }
}

/// A shader's error, as that of its file.
pub fn in_shader(ShaderError { location, message }: ShaderError) -> SceneError {
    let mut error = Fault::Invalid(message).in_file(&AssetId::new(location.file)).at_line(location.line);
    error.column = Some(location.column);
    error
}

/// Finds the line of a byte offset.
struct Lines(Vec<usize>);

impl Lines {
    fn of(&self, offset: usize) -> usize {
        self.0.partition_point(|&newline| newline < offset) + 1
    }
}

impl Node {
    pub fn empty_table() -> Self {
        Self { value: Value::Table(BTreeMap::new()), line: None }
    }

    pub fn parse(text: &str) -> Result<Self, Problem> {
        let lines = Lines(text.match_indices('\n').map(|(offset, _)| offset).collect());
        let table = DeTable::parse(text).map_err(|error| {
            let line = error.span().map(|span| lines.of(span.start));
            let quoted = line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default().trim();
            let hint = if quoted.contains('\\') { "; write a path with `/`, or in 'single quotes'" } else { "" };
            Problem(line.map(SourceLine::Own), invalid!("not valid TOML: {}, in `{quoted:.80}`{hint}", error.message()))
        })?;
        Ok(Self::convert(&Spanned::new(table.span(), DeValue::Table(table.into_inner())), Some(&lines)))
    }

    fn convert(value: &Spanned<DeValue<'_>>, lines: Option<&Lines>) -> Self {
        let line = lines.map(|lines| SourceLine::Own(lines.of(value.span().start)));
        let value = match value.get_ref() {
            DeValue::Boolean(flag) => Value::Flag(*flag),
            DeValue::Integer(number) => Value::Number(
                i64::from_str_radix(number.as_str(), number.radix()).map_or(f64::INFINITY, |whole| whole as f64),
            ),
            DeValue::Float(number) => Value::Number(number.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::String(text) => Value::Text(text.replace("\r\n", "\n")),
            DeValue::Datetime(time) => Value::Text(time.to_string()),
            DeValue::Array(items) => Value::List(items.iter().map(|item| Self::convert(item, lines)).collect()),
            DeValue::Table(entries) => Value::Table(
                entries.iter().map(|(key, item)| (key.get_ref().to_string(), Self::convert(item, lines))).collect(),
            ),
        };
        Self { value, line }
    }

    /// Like [`Node::set`], for a value that is still text.
    pub fn apply(&mut self, change: &Override) -> Result<String, Problem> {
        // A shell strips the quotes from `image.tonemap="aces"`, so what is not TOML is text.
        let value = DeValue::parse(&change.value).map_or_else(
            |_| Self { value: Value::Text(change.value.clone()), line: None },
            |value| Self::convert(&value, None),
        );
        self.set(&change.key, value)
    }

    /// Replaces the node at a dotted key. Returns the displaced values as text, which is empty if there were none.
    pub fn set(&mut self, spelt: &str, value: Self) -> Result<String, Problem> {
        let key = spelt.replace('[', ".").replace(']', "");
        let line = value.line;
        let failed = |cause: String| Problem(line, invalid!("cannot override `{spelt}`: {cause}"));
        let mut displaced = std::mem::replace(self.descend(&key).map_err(failed)?, value).flattened();
        if let Some((table, _)) = key.split_once('.')
            && let Some((_, rivals)) = ALTERNATIVES.iter().find(|(name, _)| *name == key)
        {
            let table = self.descend(table).map_err(failed)?;
            displaced
                .extend(rivals.iter().filter_map(|&name| Some((name.into(), table.take(name)?.value.to_string()))));
        }
        let spell = |(key, value): (String, String)| if key.is_empty() { value } else { format!("{key} = {value}") };
        Ok(Vec::from_iter(displaced.into_iter().map(spell)).join(", "))
    }

    /// Sets each value of a table that lies at `key`, and keeps those that it does not name.
    pub fn merge(&mut self, key: &str, value: Self) -> Result<(), Problem> {
        match value.value {
            Value::Table(entries) if !entries.is_empty() => {
                entries.into_iter().try_for_each(|(name, node)| self.merge(&format!("{key}.{name}"), node))
            }
            Value::Table(_) => {
                self.descend(key).map(drop).map_err(|cause| Problem(value.line, invalid!("`{key}`: {cause}")))
            }
            _ => self.set(key, value).map(drop),
        }
    }

    /// Fills in what a scene leaves out. A list that the scene has is kept whole.
    pub fn inherit(&mut self, prefix: &str, defaults: &Self) {
        let (Value::Table(own), Value::Table(defaults)) = (&mut self.value, &defaults.value) else { return };
        let contradicts =
            ALTERNATIVES.iter().filter(|(key, _)| key.strip_prefix(prefix).is_some_and(|key| own.contains_key(key)));
        let displaced: Vec<_> = contradicts.flat_map(|(_, displaced)| *displaced).collect();
        for (name, default) in defaults.iter().filter(|(name, _)| !displaced.contains(&&name.as_str())) {
            own.entry(name.clone())
                .and_modify(|node| node.inherit(&format!("{prefix}{name}."), default))
                .or_insert_with(|| default.clone());
        }
    }

    /// An entry of a table.
    pub fn get(&self, name: &str) -> Option<&Self> {
        if let Value::Table(entries) = &self.value { entries.get(name) } else { None }
    }

    /// Removes an entry of a table.
    pub fn take(&mut self, name: &str) -> Option<Self> {
        if let Value::Table(entries) = &mut self.value { entries.remove(name) } else { None }
    }

    /// Calls `visit` with the dotted key and the node of everything below it.
    pub fn visit(&mut self, key: &str, visit: &impl Fn(&str, &mut Self)) {
        visit(key, self);
        match &mut self.value {
            Value::Table(entries) => {
                entries.iter_mut().for_each(|(name, node)| node.visit(&format!("{key}.{name}"), visit))
            }
            Value::List(items) => items.iter_mut().for_each(|node| node.visit(key, visit)),
            _ => {}
        }
    }

    /// The node at a dotted path, made if it is missing. A list of one table needs no index.
    fn descend(&mut self, path: &str) -> Result<&mut Self, String> {
        let mut node = self;
        for (depth, step) in path.split('.').enumerate() {
            let index = step.parse::<usize>().ok();
            if matches!(node.value, Value::List(_)) && index.is_none() {
                node = node.item(None)?;
            }
            if matches!(node.value, Value::List(_)) {
                node = node.item(index)?;
                continue;
            }
            let Value::Table(entries) = &mut node.value else {
                return Err(format!("what comes before `{step}` is not a table"));
            };
            let is_list = depth == 0 && LISTS.contains(&step);
            let fresh = if is_list { Self { value: Value::List(Vec::new()), line: None } } else { Self::empty_table() };
            node = entries.entry(step.into()).or_insert(fresh);
        }
        Ok(node)
    }

    fn item(&mut self, index: Option<usize>) -> Result<&mut Self, String> {
        let Value::List(items) = &mut self.value else { return Err("it is not a list".into()) };
        let count = items.len();
        if index.is_none() && count > 1 {
            return Err(format!("the list has {count} entries; say which, as in `light.0.intensity`"));
        }
        if index.unwrap_or(0) == count {
            items.push(Self::empty_table());
        }
        items.get_mut(index.unwrap_or(0)).ok_or_else(|| format!("the list has only {count} entries, counted from 0"))
    }

    /// Every value by its dotted key, in a canonical spelling.
    pub fn flattened(&self) -> BTreeMap<String, String> {
        let mut values = BTreeMap::new();
        self.flatten("", &mut values);
        values
    }

    fn flatten(&self, key: &str, into: &mut BTreeMap<String, String>) {
        let child =
            |step: &dyn std::fmt::Display| if key.is_empty() { step.to_string() } else { format!("{key}.{step}") };
        match &self.value {
            // An empty `[ssao]` or `[[light]]` is not the same as none.
            Value::Table(entries) if entries.is_empty() && !key.is_empty() => {
                drop(into.insert(key.into(), "{}".into()))
            }
            Value::Table(entries) => entries.iter().for_each(|(name, node)| node.flatten(&child(name), into)),
            Value::List(items) if items.iter().all(|item| matches!(item.value, Value::Table(_))) => {
                items.iter().enumerate().for_each(|(index, node)| node.flatten(&child(&index), into));
            }
            value => drop(into.insert(key.into(), value.to_string().replace('\\', "/"))),
        }
    }
}

impl Value {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn items(&self) -> Option<&[Node]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Value::Flag(flag) => write!(formatter, "{flag}"),
            Value::Number(number) if number.abs() >= 1e16 => write!(formatter, "{number:e}"),
            Value::Number(number) => write!(formatter, "{number}"),
            Value::Text(text) => write!(formatter, "\"{text}\""),
            Value::List(items) => {
                write!(
                    formatter,
                    "[{}]",
                    items.iter().map(|item| item.value.to_string()).collect::<Vec<_>>().join(", ")
                )
            }
            Value::Table(_) => write!(formatter, "a table"),
        }
    }
}

pub fn text<'a>(file: &AssetId, bytes: &'a [u8]) -> Result<&'a str, SceneError> {
    limits::check(bytes.len(), limits::SCENE_FILE_BYTES, "bytes").map_err(|fault| fault.in_file(file))?;
    str::from_utf8(bytes).map_err(|error| invalid!("it must be UTF-8 text: {error}").in_file(file))
}

//! Reading a primitive's attributes into rows, for the vertices that it uses.

use std::collections::BTreeSet;

use super::buffers::Buffers;
use super::compression::Draco;
use super::elements::{Component, Number, Values};
use super::schema;
use crate::error::{Fault, invalid};
use crate::limits;
use crate::model::{Layout, VertexComponent};

/// Four joints, and their weights.
type Influences = ([u32; 4], [f32; 4]);
type Rows = Vec<[f32; 4]>;

pub struct VertexReader<'a> {
    buffers: &'a Buffers<'a>,
    primitive: &'a schema::Primitive,
    draco: Option<&'a Draco<'a>>,
    /// The JSON path of the primitive.
    path: &'a str,
    positions: Values<f32>,
    stored_count: usize,
    /// The stored vertices that any corner refers to, in rising order.
    used: Vec<u32>,
}

/// Where one attribute goes in a vertex.
struct Destination {
    name: String,
    places: Vec<VertexComponent>,
    /// The fewest components that it may have.
    narrowest: usize,
    is_needed: bool,
}

impl<'a> VertexReader<'a> {
    /// The primitive must have positions.
    pub fn new(
        buffers: &'a Buffers,
        primitive: &'a schema::Primitive,
        draco: Option<&'a Draco>,
        path: &'a str,
    ) -> Result<Self, Fault> {
        let positions = Values { numbers: Vec::new(), width: 3 };
        let reader = Self { buffers, primitive, draco, path, positions, stored_count: 0, used: Vec::new() };
        let positions = reader.stored::<f32>(None, "POSITION", &[3])?;
        Ok(Self { stored_count: positions.count(), positions, ..reader })
    }

    pub fn stored_count(&self) -> usize {
        self.stored_count
    }

    pub fn count(&self) -> usize {
        self.used.len()
    }

    /// Drops the vertices that no corner refers to, so that they cannot stretch the bounds, and renumbers the corners.
    pub fn keep_used(&mut self, corners: &mut [[u32; 3]]) -> Result<(), Fault> {
        let count = self.stored_count;
        let mut renumbered = vec![None; count];
        for &index in corners.as_flattened() {
            let place = renumbered.get_mut(index as usize);
            *place.ok_or_else(|| invalid!("index {index} is past the last of its {count} vertices"))? = Some(0);
        }
        for (stored, place) in renumbered.iter_mut().enumerate().filter(|(_, place)| place.is_some()) {
            *place = Some(self.used.len() as u32);
            self.used.push(stored as u32);
        }
        corners.as_flattened_mut().iter_mut().for_each(|index| *index = renumbered[*index as usize].unwrap_or(0));
        self.positions.keep(&self.used);
        match self.positions.numbers.iter().position(|number| !number.is_finite()) {
            Some(at) => Err(invalid!("the POSITION of vertex {} is NaN or infinite", self.used[at / 3])),
            None => Ok(()),
        }
    }

    pub fn has_normals(&self) -> bool {
        self.primitive.attributes.contains_key("NORMAL")
    }

    /// The format says to ignore tangents that come without normals. Those without a handedness are of no use either.
    pub fn has_tangents(&self) -> bool {
        let Some(&index) = self.primitive.attributes.get("TANGENT").filter(|_| self.has_normals()) else {
            return false;
        };
        let lacks_handedness = self.buffers.root.accessors.get(index).is_ok_and(|accessor| accessor.kind == "VEC3");
        if lacks_handedness {
            self.repair(None, "TANGENT", "it has no handedness, so tangents are generated");
        }
        !lacks_handedness
    }

    pub fn influence_sets(&self) -> usize {
        (0..).take_while(|set| self.primitive.attributes.contains_key(&format!("JOINTS_{set}"))).count()
    }

    /// The vertices. `uv_sets` are the texture coordinates that materials read.
    pub fn rows(&self, layout: Layout, uv_sets: &BTreeSet<usize>) -> Result<Rows, Fault> {
        let mut rows = vec![[0.0; 4]; self.count() * layout.stride];
        for (vertex, position) in rows.chunks_exact_mut(layout.stride).zip(self.positions.elements()) {
            vertex[Layout::POSITION_ROW][..3].copy_from_slice(position);
            if layout.color != 0 {
                vertex[layout.color][3] = 1.0;
            }
        }
        for name in uv_sets.iter().map(|set| format!("TEXCOORD_{set}")) {
            if !self.primitive.attributes.contains_key(&name) {
                self.repair(None, &name, "it is missing, but a material uses it; (0, 0) stands in");
            }
        }
        self.fill(None, layout, uv_sets, rows)
    }

    /// Each morph target's changes to [`rows`](Self::rows).
    pub fn targets(&self, layout: Layout, uv_sets: &BTreeSet<usize>) -> Result<Vec<Rows>, Fault> {
        let changes = |target: usize| {
            let rows = self.fill(Some(target), layout, uv_sets, vec![[0.0; 4]; self.count() * layout.stride]);
            rows.map_err(|fault| fault.within(format!("morph target {target}")))
        };
        (0..self.primitive.targets.len()).map(changes).collect()
    }

    fn destinations(&self, is_target: bool, layout: Layout, uv_sets: &BTreeSet<usize>) -> Vec<Destination> {
        let in_row = |name: &str, row: usize, narrowest: usize, widest: usize| Destination {
            name: name.into(),
            places: (0..widest).map(|column| VertexComponent { row, column }).collect(),
            narrowest,
            is_needed: true,
        };
        let tangent_width = if is_target { 3 } else { 4 };
        let uvs = (0..=uv_sets.last().copied().unwrap_or(0)).map(|set| Destination {
            name: format!("TEXCOORD_{set}"),
            places: layout.uv(set).into(),
            narrowest: 2,
            is_needed: uv_sets.contains(&set),
        });
        let others = [
            is_target.then(|| in_row("POSITION", Layout::POSITION_ROW, 3, 3)),
            self.has_normals().then(|| in_row("NORMAL", Layout::NORMAL_ROW, 3, 3)),
            (layout.tangent != 0 && self.has_tangents())
                .then(|| in_row("TANGENT", layout.tangent, tangent_width, tangent_width)),
            (layout.color != 0).then(|| in_row("COLOR_0", layout.color, 3, 4)),
        ];
        others.into_iter().flatten().chain(uvs).collect()
    }

    /// Writes the attributes of the primitive, or of one of its morph targets, into `rows`.
    fn fill(
        &self,
        target: Option<usize>,
        layout: Layout,
        uv_sets: &BTreeSet<usize>,
        mut rows: Rows,
    ) -> Result<Rows, Fault> {
        let destinations = self.destinations(target.is_some(), layout, uv_sets);
        for destination in destinations.iter().filter(|it| self.attributes(target).contains_key(&it.name)) {
            let Destination { name, places, narrowest, is_needed } = destination;
            let values = match self.attribute::<f32>(target, name, &Vec::from_iter(*narrowest..=4)) {
                Ok(values) => values,
                Err(fault) if *is_needed => return Err(fault),
                Err(fault) => {
                    self.buffers.notes.warn(format!("unused, and broken: {}: {fault}", self.path));
                    continue;
                }
            };
            if values.width > places.len() {
                self.repair(target, name, format!("only the first {} components are read", places.len()));
            }
            // Exporters write NaN for the normals and tangents of degenerate triangles.
            if values.numbers.iter().any(|number| !number.is_finite()) {
                self.repair(target, name, "its NaN or infinite numbers are read as 0");
            }
            for (vertex, element) in rows.chunks_exact_mut(layout.stride).zip(values.elements()) {
                for (&VertexComponent { row, column }, &number) in places.iter().zip(element) {
                    vertex[row][column] = if number.is_finite() { number } else { 0.0 };
                }
            }
        }
        Ok(rows)
    }

    /// Every set of joints and weights, vertex after vertex.
    pub fn influences(&self) -> Result<Vec<Influences>, Fault> {
        let sets = self.influence_sets();
        let mut influences = vec![Influences::default(); self.count() * sets];
        for set in 0..sets {
            let joints = self.attribute::<u32>(None, &format!("JOINTS_{set}"), &[4])?.numbers;
            let weights = self.attribute::<f32>(None, &format!("WEIGHTS_{set}"), &[4])?.numbers;
            let pairs = joints.as_chunks().0.iter().copied().zip(weights.as_chunks().0.iter().copied());
            influences.iter_mut().skip(set).step_by(sets).zip(pairs).for_each(|(place, pair)| *place = pair);
        }
        influences.chunks_exact_mut(sets.max(1)).for_each(normalize);
        let highest = influences.iter().flat_map(|(joints, _)| joints).max();
        limits::check(highest.map_or(0, |&joint| u64::from(joint) + 1), limits::JOINTS, "joints").map(|()| influences)
    }

    fn attributes(&self, target: Option<usize>) -> &schema::Attributes {
        target.map_or(&self.primitive.attributes, |target| &self.primitive.targets[target])
    }

    /// An attribute's element for each used vertex.
    fn attribute<T: Number>(&self, target: Option<usize>, name: &str, widths: &[usize]) -> Result<Values<T>, Fault> {
        let mut values = self.stored(target, name, widths)?;
        let count = values.count();
        if self.used.last().is_some_and(|&last| last as usize >= count) {
            return Err(invalid!("{name} has {count} elements for {} vertices", self.stored_count));
        }
        if count != self.stored_count {
            self.repair(target, name, "its count is not that of POSITION, but covers the vertices that are used");
        }
        values.keep(&self.used);
        Ok(values)
    }

    /// All of an attribute. That of a morph target is never in Draco's data.
    fn stored<T: Number>(&self, target: Option<usize>, name: &str, widths: &[usize]) -> Result<Values<T>, Fault> {
        let read = || {
            let &index = self.attributes(target).get(name).ok_or_else(|| invalid!("it is missing"))?;
            let mut accessor = self.buffers.root.accessors.get(index)?.clone();
            let is_integer = matches!(Component::from_code(accessor.component_type)?, Component::U8 | Component::U16);
            if name == "COLOR_0" && is_integer && !std::mem::replace(&mut accessor.normalized, true) {
                self.repair(target, name, "its integers are read as normalized");
            }
            let draco = self.draco.filter(|_| target.is_none());
            let decoded = draco.map(|draco| draco.attribute(name, &accessor, widths)).transpose()?.flatten();
            decoded.map_or_else(|| self.buffers.accessor_as(index, &accessor, widths), Ok)
        };
        read().map_err(|fault: Fault| fault.within(name))
    }

    fn repair(&self, target: Option<usize>, name: &str, reading: impl Into<String>) {
        let owner = target.map_or("attributes".into(), |target| format!("targets[{target}]"));
        self.buffers.notes.repair(format!("{}.{owner}.{name}", self.path), reading);
    }
}

/// Makes one vertex's weights sum to one. A joint without weight may be anything, so one with weight takes its place.
fn normalize(sets: &mut [Influences]) {
    let total: f32 = sets.iter().flat_map(|(_, weights)| weights).sum();
    for (_, weights) in sets.iter_mut() {
        *weights = weights.map(|weight| if total.is_normal() { weight / total } else { 0.0 });
    }
    if !total.is_normal() {
        sets[0].1[0] = 1.0;
    }
    let mut pairs = sets.iter().flat_map(|(joints, weights)| joints.iter().zip(weights));
    let weighted = pairs.find(|(_, weight)| **weight != 0.0).map_or(0, |(&joint, _)| joint);
    for (joint, weight) in sets.iter_mut().flat_map(|(joints, weights)| joints.iter_mut().zip(&*weights)) {
        *joint = if *weight == 0.0 { weighted } else { *joint };
    }
}

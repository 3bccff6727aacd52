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
        let mut reader = Self { buffers, primitive, draco, path, stored_count: 0, used: Vec::new() };
        reader.stored_count = reader.read::<f32>(None, "POSITION", &[3, 4])?.1;
        Ok(reader)
    }

    pub fn stored_count(&self) -> usize {
        self.stored_count
    }

    pub fn count(&self) -> usize {
        self.used.len()
    }

    /// Drops the vertices that no corner refers to, so that they cannot stretch the bounds, and renumbers the corners.
    pub fn keep_used(&mut self, corners: &mut [[u32; 3]]) -> Result<(), Fault> {
        let indices = corners.as_flattened_mut();
        let (Some(&first), Some(&last)) = (indices.iter().min(), indices.iter().max()) else { return Ok(()) };
        if last as usize >= self.stored_count {
            return Err(invalid!("index {last} is past the last of its {} vertices", self.stored_count));
        }
        const UNUSED: u32 = u32::MAX;
        let mut renumbered = vec![UNUSED; (last - first) as usize + 1];
        indices.iter().for_each(|&index| renumbered[(index - first) as usize] = 0);
        for (stored, place) in (first..).zip(&mut renumbered).filter(|(_, place)| **place != UNUSED) {
            *place = self.used.len() as u32;
            self.used.push(stored);
        }
        indices.iter_mut().for_each(|index| *index = renumbered[(*index - first) as usize]);
        Ok(())
    }

    pub fn has_normals(&self) -> bool {
        self.primitive.attributes.contains_key("NORMAL")
    }

    /// The format says to ignore tangents that come without normals. Those without a handedness are of no use either.
    fn reads_tangents(&self) -> bool {
        let index = self.primitive.attributes.get("TANGENT").filter(|_| self.has_normals());
        index
            .is_some_and(|&index| !self.buffers.root.accessors.get(index).is_ok_and(|accessor| accessor.kind == "VEC3"))
    }

    /// Notes that the primitive's own tangents, if it should have been able to use any, give way to generated ones.
    pub fn replace_tangents(&self) {
        if self.has_normals() && self.primitive.attributes.contains_key("TANGENT") {
            self.repair(None, "TANGENT", "they have no direction or no handedness, so tangents are generated");
        }
    }

    pub fn influence_sets(&self) -> usize {
        (0..).take_while(|set| self.primitive.attributes.contains_key(&format!("JOINTS_{set}"))).count()
    }

    /// The vertices. `uv_sets` are the texture coordinates that materials read.
    pub fn rows(&self, layout: Layout, uv_sets: &BTreeSet<usize>) -> Result<Rows, Fault> {
        let mut rows = vec![[0.0; 4]; self.count() * layout.stride];
        if layout.color != 0 {
            rows.iter_mut().skip(layout.color).step_by(layout.stride).for_each(|color| color[3] = 1.0);
        }
        for name in uv_sets.iter().map(|set| format!("TEXCOORD_{set}")) {
            if !self.primitive.attributes.contains_key(&name) {
                self.repair(None, &name, "it is missing, but a material uses it; (0, 0) stands in");
            }
        }
        self.fill(None, layout, uv_sets, rows)
    }

    /// A morph target's changes to [`rows`](Self::rows).
    pub fn target(&self, index: usize, layout: Layout, uv_sets: &BTreeSet<usize>) -> Result<Rows, Fault> {
        let rows = self.fill(Some(index), layout, uv_sets, vec![[0.0; 4]; self.count() * layout.stride]);
        rows.map_err(|fault| fault.within(format!("morph target {index}")))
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
            Some(in_row("POSITION", Layout::POSITION_ROW, 3, 3)),
            self.has_normals().then(|| in_row("NORMAL", Layout::NORMAL_ROW, 3, 3)),
            (layout.tangent != 0 && self.reads_tangents())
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
            let values = match self.finite(target, name, &Vec::from_iter(*narrowest..=4)) {
                Ok(values) => values,
                Err(fault) if *is_needed => return Err(fault),
                Err(fault) => {
                    self.buffers.notes.warn_of_unused(&fault.within(self.path));
                    continue;
                }
            };
            if values.width > places.len() {
                self.repair(target, name, format!("only the first {} components are read", places.len()));
            }
            for (vertex, element) in rows.chunks_exact_mut(layout.stride).zip(values.elements()) {
                for (&VertexComponent { row, column }, &number) in places.iter().zip(element) {
                    vertex[row][column] = number;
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
            let weights = self.finite(None, &format!("WEIGHTS_{set}"), &[4])?.numbers;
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

    /// An attribute with 0 for NaN, which exporters write for the normals and tangents of degenerate triangles.
    fn finite(&self, target: Option<usize>, name: &str, widths: &[usize]) -> Result<Values<f32>, Fault> {
        let mut values = self.attribute::<f32>(target, name, widths)?;
        let Some(at) = values.numbers.iter().position(|number| !number.is_finite()) else { return Ok(values) };
        if name == "POSITION" && target.is_none() {
            return Err(invalid!("the POSITION of vertex {} is NaN or infinite", self.used[at / values.width]));
        }
        self.repair(target, name, "its NaN or infinite numbers are read as 0");
        values.numbers.iter_mut().filter(|number| !number.is_finite()).for_each(|number| *number = 0.0);
        Ok(values)
    }

    /// An attribute's element for each used vertex.
    fn attribute<T: Number>(&self, target: Option<usize>, name: &str, widths: &[usize]) -> Result<Values<T>, Fault> {
        let (values, count) = self.read(target, name, widths)?;
        if count != self.stored_count {
            self.repair(target, name, "its count is not that of POSITION, but covers the vertices that are used");
        }
        Ok(values)
    }

    /// Also gives how many elements are stored. A morph target's are never in Draco's data.
    fn read<T: Number>(
        &self,
        target: Option<usize>,
        name: &str,
        widths: &[usize],
    ) -> Result<(Values<T>, usize), Fault> {
        let read = || {
            let &index = self.attributes(target).get(name).ok_or_else(|| invalid!("it is missing"))?;
            let mut accessor = self.buffers.root.accessors.get(index)?.clone();
            let is_integer = matches!(Component::from_code(accessor.component_type)?, Component::U8 | Component::U16);
            if name == "COLOR_0" && is_integer && !accessor.normalized {
                accessor.normalized = true;
                self.repair(target, name, "its integers are read as normalized");
            }
            let draco = self.draco.filter(|_| target.is_none());
            let decoded = draco.map(|draco| draco.attribute(name, &accessor, widths)).transpose()?.flatten();
            let count = decoded.as_ref().map_or(accessor.count, Values::count);
            if self.used.last().is_some_and(|&last| last as usize >= count) {
                return Err(invalid!("it has {count} elements for {} vertices", self.stored_count));
            }
            let stored = || self.buffers.elements(index, &accessor, widths, Some(&self.used));
            Ok((decoded.map_or_else(stored, |values| Ok(values.keeping(Some(&self.used))))?, count))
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

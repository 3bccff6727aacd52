//! A pass's `attributes` and `instance_attributes`.

use assets::error::invalid;
use lanes::number::Row;
use shader::Port;
use shared_math::render_pass::pipeline::MeshAttribute;
use strum::VariantArray;

use super::document::{Node, Problem};
use super::passes::GeometrySettings;
use super::reader::{Parameters, mismatch};
use super::values;

/// What a vertex shader's `@location`s read, in rising order.
pub enum Attributes {
    /// The values of each location that has one for each vertex, and then those with one for each instance.
    Listed([Vec<Vec<Row>>; 2]),
    /// Those of the scene's meshes.
    Mesh(Vec<MeshAttribute>),
}

impl GeometrySettings {
    /// `ports` are the shader's `@location`s, in rising order.
    pub fn attributes(&self, ports: &[&Port]) -> Result<Attributes, Problem> {
        let [own, instanced] = &self.lists;
        let lists = [own.lists()?, instanced.lists()?];
        let given = lists[0].len() + lists[1].len();
        if given != ports.len() {
            let inputs = Vec::from_iter(ports.iter().map(|port| port.to_string())).join(", ");
            let inputs = if ports.is_empty() { "no `@location`" } else { &inputs };
            let cause = invalid!(
                "`{}` and `instance_attributes` have {given} in all, but the vertex shader takes {inputs}",
                own.path
            );
            return Err(Problem(own.node.as_ref().and_then(|node| node.line), cause));
        }
        if lists[0].first().is_some_and(|first| first.value.text().is_some()) {
            let names =
                lists.into_iter().flatten().zip(ports).map(|(node, port)| mesh_attribute(&own.path, node, port));
            return names.collect::<Result<_, _>>().map(Attributes::Mesh);
        }
        let (own_ports, instanced_ports) = ports.split_at(lists[0].len());
        Ok(Attributes::Listed([own.columns(own_ports)?, instanced.columns(instanced_ports)?]))
    }
}

fn mesh_attribute(path: &str, node: &Node, port: &Port) -> Result<MeshAttribute, Problem> {
    let names = || MeshAttribute::VARIANTS.iter().map(|&attribute| (<&str>::from(attribute), attribute));
    let expected = || format!("all lists, or all among {}", Vec::from_iter(names().map(|(name, _)| name)).join(", "));
    let (name, attribute) =
        names().find(|(name, _)| Some(*name) == node.value.text()).ok_or_else(|| mismatch(path, node, &expected()))?;
    if port.scalar != shader::Scalar::F32 {
        return Err(Problem(node.line, invalid!("`{path}` gives \"{name}\" as floats, but the shader takes {port}")));
    }
    Ok(attribute)
}

impl Parameters {
    fn lists(&self) -> Result<&[Node], Problem> {
        let Some(node) = &self.node else { return Ok(&[]) };
        node.value.items().ok_or_else(|| mismatch(&self.path, node, "a list, with an entry for each `@location`"))
    }

    /// Each list's values, which must be equally many.
    fn columns(&self, ports: &[&Port]) -> Result<Vec<Vec<Row>>, Problem> {
        let mut columns = Vec::<Vec<Row>>::new();
        for (index, (list, port)) in self.lists()?.iter().zip(ports).enumerate() {
            let path = format!("{}.{index}", self.path);
            let count = columns.first().map(Vec::len);
            let items = list.value.items().filter(|items| count.is_none_or(|count| items.len() == count));
            let expected =
                || count.map_or("a list".into(), |count| format!("a list of {count} values, like the first"));
            let row = |(index, item): (usize, &Node)| {
                values::row(&item.value, port.scalar, port.width)
                    .ok_or_else(|| mismatch(&format!("{path}.{index}"), item, &format!("a value for {port}")))
            };
            let items = items.ok_or_else(|| mismatch(&path, list, &expected()))?;
            columns.push(items.iter().enumerate().map(row).collect::<Result<_, _>>()?);
        }
        Ok(columns)
    }
}

//! The hierarchy of one scene. A file's nodes may be tangled in any way outside the scene that is drawn.

use glam::DAffine3;

use super::{List, Model, Node, NodeState, Pose};
use crate::error::{Fault, invalid};
use crate::limits;

/// The nodes of one scene, and then those outside it, which a skin may have as joints.
pub struct Tree {
    /// Depth first, so each node comes after its parent.
    order: Vec<usize>,
    /// How many of those are in the scene.
    in_scene: usize,
    /// `None` for a node that is not in `order`.
    links: Vec<Option<Link>>,
    /// Why some nodes outside the scene are left out.
    outside: Result<(), Fault>,
}

#[derive(Clone, Copy)]
struct Link {
    parent: Option<usize>,
    depth: u64,
}

impl Model {
    /// A listed root that is also below another root is drawn once, as a child. A parent outside the scene is ignored.
    pub fn tree(&self, scene: usize) -> Result<Tree, Fault> {
        let listed = self.scenes.get(scene)?;
        let mut tree = Tree { order: Vec::new(), in_scene: 0, links: vec![None; self.nodes.count()], outside: Ok(()) };
        tree.descend(&self.nodes, &topmost(&self.nodes, listed)?, |_| true)?;
        listed.iter().try_for_each(|&root| tree.check(root))?;
        tree.in_scene = tree.order.len();

        let mut is_free = Vec::from_iter(tree.links.iter().map(Option::is_none));
        for root in parentless(&self.nodes) {
            let start = tree.order.len();
            let roots = if is_free[root] { &[root][..] } else { &[] };
            if let Err(fault) = tree.descend(&self.nodes, roots, |node| is_free.get(node) != Some(&false)) {
                tree.outside = Err(fault);
                for node in tree.order.drain(start..) {
                    tree.links[node] = None;
                    is_free[node] = false;
                }
            }
        }
        Ok(tree)
    }
}

/// The nodes that are no other's child.
pub fn parentless(nodes: &List<Node>) -> Vec<usize> {
    let mut is_root = vec![true; nodes.count()];
    for &child in nodes.sound().flat_map(|(_, node)| &node.children) {
        is_root.get_mut(child).into_iter().for_each(|is_root| *is_root = false);
    }
    (0..nodes.count()).filter(|&node| is_root[node]).collect()
}

/// Those of the listed nodes that are not below any of them, each once.
fn topmost(nodes: &List<Node>, listed: &[usize]) -> Result<Vec<usize>, Fault> {
    let mut is_expanded = vec![false; nodes.count()];
    let mut is_taken = vec![false; nodes.count()];
    let mut pending = Vec::from_iter(listed.iter().map(|&root| (root, false)));
    while let Some((index, is_child)) = pending.pop() {
        let node = nodes.get(index)?;
        is_taken[index] |= is_child;
        if !std::mem::replace(&mut is_expanded[index], true) {
            pending.extend(node.children.iter().map(|&child| (child, true)));
        }
    }
    Ok(listed.iter().copied().filter(|&root| !std::mem::replace(&mut is_taken[root], true)).collect())
}

impl Tree {
    /// Adds `roots`, and the nodes below them that `enter` accepts.
    fn descend(&mut self, nodes: &List<Node>, roots: &[usize], enter: impl Fn(usize) -> bool) -> Result<(), Fault> {
        let mut pending = Vec::from_iter(roots.iter().rev().map(|&root| (root, Link { parent: None, depth: 0 })));
        while let Some((index, link)) = pending.pop() {
            let node = nodes.get(index)?;
            if self.links[index].is_some() {
                return Err(invalid!("node {index} has more than one parent, or is its own ancestor in a cycle"));
            }
            limits::check(link.depth, limits::NODE_DEPTH, "ancestors of a node")?;
            self.links[index] = Some(link);
            self.order.push(index);
            let below = Link { parent: Some(index), depth: link.depth + 1 };
            pending.extend(node.children.iter().rev().filter(|&&child| enter(child)).map(|&child| (child, below)));
        }
        Ok(())
    }

    /// The nodes of the scene, depth first.
    pub fn nodes(&self) -> &[usize] {
        &self.order[..self.in_scene]
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        self.links[node]?.parent
    }

    /// Fails for a node, in the scene or outside it, that has no certain place.
    pub fn check(&self, node: usize) -> Result<(), Fault> {
        match self.links[node] {
            Some(_) => Ok(()),
            None => self.outside.clone().and(Err(invalid!("the ancestors of node {node} form a cycle"))),
        }
    }

    /// From each node's space to the model's.
    pub fn transforms(&self, pose: &Pose) -> Vec<DAffine3> {
        self.inherit(pose.nodes.iter().map(NodeState::transform).collect(), std::ops::Mul::mul)
    }

    /// Passes a value down the hierarchy. Each node's becomes `combine` of its parent's and its own.
    pub fn inherit<T: Copy>(&self, mut values: Vec<T>, combine: impl Fn(T, T) -> T) -> Vec<T> {
        for &node in &self.order {
            if let Some(parent) = self.parent(node) {
                values[node] = combine(values[parent], values[node]);
            }
        }
        values
    }
}

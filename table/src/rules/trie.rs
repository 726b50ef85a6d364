//! A trie of patterns, byte by byte, so that matching costs by the path's length.

use crate::pattern::{CAPTURES_MAX, Part};

/// The start and the end of what each placeholder, and then the splat, has matched.
pub type Captures = [[u32; 2]; CAPTURES_MAX];

#[derive(Default)]
struct Node {
    edges: Vec<(u8, u32)>,
    placeholder: Option<u32>,
    /// Below it, what follows the splat is spelled from the path's end backwards.
    splat: Option<u32>,
    /// Those that end here, in the order in which they win.
    rules: Vec<u32>,
}

#[derive(Default)]
pub struct Trie(Vec<Node>);

impl Trie {
    pub fn new_node(&mut self) -> u32 {
        self.0.push(Node::default());
        self.0.len() as u32 - 1
    }

    /// Gives the list of the rules that have this pattern's shape.
    pub fn insert(&mut self, mut at: u32, parts: &[Part<'_>], fold: bool) -> &mut Vec<u32> {
        let splat = parts.iter().position(|part| *part == Part::Splat);
        let (forwards, backwards) = parts.split_at(splat.map_or(parts.len(), |at| at + 1));
        for part in forwards.iter().chain(backwards.iter().rev()) {
            let unused = self.0.len() as u32;
            let node = &mut self.0[at as usize];
            at = match *part {
                Part::Placeholder(_) => *node.placeholder.get_or_insert(unused),
                Part::Splat => *node.splat.get_or_insert(unused),
                Part::Byte(byte) => match node.next(byte, fold) {
                    Some(next) => next,
                    None => {
                        node.edges.push((folded(byte, fold), unused));
                        unused
                    }
                },
            };
            if at == unused {
                self.new_node();
            }
        }
        &mut self.0[at as usize].rules
    }

    /// Calls `found` for every rule that matches all of `path`.
    #[inline]
    pub fn walk(&self, root: u32, path: &[u8], fold: bool, found: &mut impl FnMut(u32, &Captures)) {
        let mut walk = Walk { nodes: &self.0, path, fold, captures: Captures::default(), found };
        walk.forwards(root, 0, 0);
    }
}

fn folded(byte: u8, fold: bool) -> u8 {
    if fold { byte.to_ascii_lowercase() } else { byte }
}

impl Node {
    #[inline]
    fn next(&self, byte: u8, fold: bool) -> Option<u32> {
        self.edges.iter().find(|(edge, _)| *edge == folded(byte, fold)).map(|(_, next)| *next)
    }
}

struct Walk<'a, F> {
    nodes: &'a [Node],
    path: &'a [u8],
    fold: bool,
    captures: Captures,
    found: &'a mut F,
}

impl<F: FnMut(u32, &Captures)> Walk<'_, F> {
    #[inline]
    fn report(&mut self, node: &Node) {
        for &rule in &node.rules {
            (self.found)(rule, &self.captures);
        }
    }

    /// Recurses once for each placeholder, so at most `CAPTURES_MAX` deep.
    fn forwards(&mut self, node: u32, start: usize, captured: usize) {
        let mut node = &self.nodes[node as usize];
        for at in start.. {
            if let Some(below) = node.splat {
                self.backwards(below, at, captured);
            }
            let Some(&byte) = self.path.get(at) else {
                self.report(node);
                return;
            };
            if let Some(below) = node.placeholder.filter(|_| byte != b'/') {
                let end = memchr::memchr(b'/', &self.path[at..])
                    .map_or(self.path.len(), |length| at + length);
                self.captures[captured] = [at as u32, end as u32];
                self.forwards(below, end, captured + 1);
            }
            let Some(next) = node.next(byte, self.fold) else { return };
            node = &self.nodes[next as usize];
        }
    }

    /// Matches what follows a splat, which begins at `start`, from the path's end.
    fn backwards(&mut self, node: u32, start: usize, captured: usize) {
        let mut node = &self.nodes[node as usize];
        for end in (start..=self.path.len()).rev() {
            self.captures[captured] = [start as u32, end as u32];
            self.report(node);
            let Some(next) =
                self.path[start..end].last().and_then(|&byte| node.next(byte, self.fold))
            else {
                return;
            };
            node = &self.nodes[next as usize];
        }
    }
}

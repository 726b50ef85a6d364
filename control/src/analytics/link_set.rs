//! Some links or very many, of which it can be asked for every click whether it is theirs.

use super::LinkId;

const GROUP_IDS: i64 = u64::BITS as i64;

#[derive(Clone, Copy)]
struct Group {
    /// One bit for each id.
    members: u64,
    /// How many links are in the groups before it.
    earlier: usize,
    /// When the youngest of them was made.
    latest_ms: u64,
}

/// Its links have places, counted from 0 in the order of their ids.
#[derive(Default)]
pub struct LinkSet {
    first_group: i64,
    groups: Vec<Group>,
    /// By place.
    created_ms: Vec<u64>,
}

impl LinkSet {
    /// Its id is higher than that of any link so far.
    pub fn push(&mut self, link: LinkId) {
        let number = link.id / GROUP_IDS;
        if self.groups.is_empty() {
            self.first_group = number;
        }
        let at = (number - self.first_group) as usize;
        assert!(at + 1 >= self.groups.len(), "links come in the order of their ids");
        self.groups
            .resize(at + 1, Group { members: 0, earlier: self.created_ms.len(), latest_ms: 0 });
        self.groups[at].latest_ms = self.groups[at].latest_ms.max(link.created_at_ms);
        self.groups[at].members |= 1 << (link.id % GROUP_IDS);
        self.created_ms.push(link.created_at_ms);
    }

    pub(super) fn len(&self) -> usize {
        self.created_ms.len()
    }

    #[inline]
    fn locate(&self, id: i64) -> Option<(&Group, usize)> {
        let group = self.groups.get((id / GROUP_IDS).wrapping_sub(self.first_group) as usize)?;
        let bit = 1 << (id % GROUP_IDS);
        let place = || group.earlier + (group.members & (bit - 1)).count_ones() as usize;
        (group.members & bit != 0).then(|| (group, place()))
    }

    /// The place of the link with this id, and when it was made.
    pub(super) fn find(&self, id: i64) -> Option<(usize, u64)> {
        self.locate(id).map(|(_, place)| (place, self.created_ms[place]))
    }

    /// The place of the link that a click counts for. One from before its link was made is that of
    /// an earlier link under the same code.
    #[inline]
    pub(super) fn place_of_click(&self, id: i64, at_ms: u64, now_ms: u64) -> Option<usize> {
        let (group, place) = self.locate(id)?;
        // The group nearly always decides, which spares a read from far away.
        let is_its_own = at_ms >= group.latest_ms
            || at_ms >= self.created_ms[place]
            || self.created_ms[place] > now_ms;
        is_its_own.then_some(place)
    }

    /// By place.
    pub(super) fn links(&self) -> impl Iterator<Item = LinkId> {
        let groups = (self.first_group..).zip(&self.groups).filter(|(_, it)| it.members != 0);
        let ids = groups.flat_map(|(number, group)| {
            let members = (0..GROUP_IDS).filter(|at| group.members >> at & 1 == 1);
            members.map(move |at| number * GROUP_IDS + at)
        });
        ids.zip(&self.created_ms).map(|(id, &created_at_ms)| LinkId { id, created_at_ms })
    }
}

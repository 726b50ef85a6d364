//! From a person's groups to a role and an owner.

use crate::{
    access::{ANONYMOUS, FIRST_OWNER},
    store::Role,
};
use std::str::FromStr;

const OWNER_CHARS_MAX: usize = 100;

/// `GROUP=admin` or `GROUP=ROLE:OWNER`. A `*` in the group matches any text, and stands for that
/// text in the owner.
#[derive(Clone)]
pub struct Grant {
    group: String,
    role: Role,
    owner: String,
}

impl FromStr for Grant {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "expected GROUP=admin, GROUP=editor:OWNER or GROUP=reader:OWNER";
        // A directory's groups have equals signs of their own.
        let (group, granted) = text.trim().rsplit_once('=').ok_or(FORM)?;
        let (role, owner) = match granted.split_once(':') {
            None if granted == "admin" => (Role::Admin, FIRST_OWNER),
            Some(("editor", owner)) => (Role::Editor, owner),
            Some(("reader", owner)) => (Role::Reader, owner),
            _ => return Err(FORM),
        };
        if group.is_empty() || !is_name(owner) {
            return Err(FORM);
        }
        if group.matches('*').count() > 1 || (owner.contains('*') && !group.contains('*')) {
            return Err("a group has one * at most, and an owner has one only if its group does");
        }
        Ok(Self { group: group.into(), role, owner: owner.into() })
    }
}

fn is_name(owner: &str) -> bool {
    (1..=OWNER_CHARS_MAX).contains(&owner.chars().count())
        && owner.trim() == owner
        && !owner.contains(char::is_control)
        && owner != ANONYMOUS
}

impl Grant {
    /// The role and the owner that `group` gets by it.
    pub fn of(&self, group: &str) -> Option<(Role, String)> {
        let Some((start, end)) = self.group.split_once('*') else {
            return (group == self.group).then(|| (self.role, self.owner.clone()));
        };
        let matched =
            group.strip_prefix(start)?.strip_suffix(end).filter(|text| !text.is_empty())?;
        let owner = self.owner.replace('*', matched);
        // Whoever can name a group must not come by the admins' own links that way.
        let is_captured_admin = owner == FIRST_OWNER && self.owner != FIRST_OWNER;
        (is_name(&owner) && !is_captured_admin).then_some((self.role, owner))
    }
}

/// All that these groups get: the highest role first, and otherwise in the order of the grants.
pub fn all_of(grants: &[Grant], groups: &[String]) -> Vec<(Role, String)> {
    let mut all: Vec<_> =
        grants.iter().flat_map(|grant| groups.iter().filter_map(|group| grant.of(group))).collect();
    all.sort_by_key(|(role, _)| (*role != Role::Admin, *role != Role::Editor));
    all
}

#[test]
fn groups_give_roles_and_owners() {
    let grants = ["team-*=reader:*", "cn=ops,dc=example=admin", "*-writers=editor:*"];
    let grants = grants.map(|text| text.parse::<Grant>().unwrap());
    let of = |groups: &[&str]| {
        let all = all_of(&grants, &Vec::from_iter(groups.iter().map(|group| group.to_string())));
        Vec::from_iter(all.iter().map(|(role, owner)| format!("{} {owner}", role.name())))
    };
    assert_eq!(of(&["team-a", "b-writers"]), ["editor b", "reader a"]);
    assert_eq!(of(&["team-a", "cn=ops,dc=example"]), ["admin admin", "reader a"]);
    assert_eq!(of(&["team-", "team-admin", "team-anonymous", "team- a", "other"]), [""; 0]);
    for text in
        ["ops", "ops=editor", "ops=admin:a", "ops=engine:a", "=admin", "a=reader:*", "**=admin"]
    {
        assert!(text.parse::<Grant>().is_err(), "{text}");
    }
}

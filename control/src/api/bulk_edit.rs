//! `PATCH /api/v1/bulk` and `POST /api/v1/bulk/delete`

use super::{
    App, Shared,
    criteria::Criteria,
    extract::{self, BODY_BYTES_MAX, Which},
    links::read_patch,
};
use crate::{
    Error,
    access::Caller,
    links::{
        self,
        edit::{self, LinkPatch},
        edit_many::{Change, Changed, Editor, Replacement},
    },
    search::Selection,
    store::{Cursor, Tx},
    threads::to_its_end,
};
use axum::{Json, body::Body, extract::State};
use carom_link::Key;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::sync::Arc;
use utoipa::{IntoParams, ToSchema};

const CODES_MAX: usize = 1000;
const CODES_PER_READ: usize = 100;

/// One link or rule, named as in the path and the query of `/links/{code}`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkName {
    /// Its `short_code`.
    code: String,
    /// Its domain, if it has one.
    domain: Option<String>,
    /// The query of an imported link's source, if it has one.
    query: Option<String>,
    /// The code is a rule's pattern.
    pattern: Option<bool>,
    /// The code is a rule's regular expression.
    regex: Option<bool>,
}

fn keys_of(names: Vec<LinkName>) -> Result<Vec<Key>, Error> {
    if names.len() > CODES_MAX {
        return Err(Error::Refused(format!("one request takes at most {CODES_MAX} links")));
    }
    let key = |LinkName { code, domain, query, pattern, regex }| {
        Which { domain, query, pattern, regex }.key(&code)
    };
    names.into_iter().map(key).collect()
}

/// It needs `where`, `codes` or `links`, and at least one change.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkEdit {
    /// Which links. An empty object is all that the caller has.
    #[serde(rename = "where")]
    #[schema(value_type = Option<Criteria>)]
    criteria: Option<Map<String, Value>>,
    /// Only the links with these codes, on the domain that `where` names.
    #[schema(max_items = 1000)]
    codes: Option<Vec<String>>,
    /// Only these links and rules, on whatever domains.
    #[schema(max_items = 1000)]
    links: Option<Vec<LinkName>>,
    /// What `PATCH /links/{code}` would do to each.
    set: Option<LinkPatch>,
    /// Finds and replaces in their destinations.
    replace: Option<Replacement>,
    /// Each link loses these tags.
    remove_tags: Option<Vec<String>>,
    /// Each link gets these tags, besides its own.
    add_tags: Option<Vec<String>>,
    /// Report what would happen, and change nothing.
    dry_run: Option<bool>,
}

/// A criterion that is misspelt or empty would let the change loose on all links.
fn read_criteria(members: Map<String, Value>) -> Result<Criteria, Error> {
    let known = Criteria::into_params(|| None);
    for (name, value) in &members {
        if !known.iter().any(|parameter| parameter.name == *name) {
            return Err(Error::Malformed(format!("where has no member {name:.100?}")));
        }
        if value.as_str().is_some_and(|text| text.trim().is_empty()) || value.is_null() {
            return Err(Error::Refused(format!("where.{name} is empty; leave it out to mean any")));
        }
    }
    extract::from_value(Value::Object(members))
}

/// Edit many links
///
/// Each link is changed whole or not at all. A long edit is stored in parts, and goes on if its
/// caller hangs up.
#[utoipa::path(patch, path = "/bulk", operation_id = "edit_links", tag = "links", security(("key" = ["editor"])), request_body = BulkEdit,
    responses((status = 200, description = "What was done", body = Changed)))]
pub async fn edit(State(app): Shared, caller: Caller, body: Body) -> Result<Json<Changed>, Error> {
    let asked: BulkEdit = extract::parse(&extract::bytes(body, 2 * BODY_BYTES_MAX).await?)?;
    asked.check()?;
    let selection = read_criteria(asked.criteria.unwrap_or_default())?.selection(&app, &caller)?;
    let edit = match asked.set {
        Some(patch) => Some(read_patch(&app, &caller, patch).await?),
        None => None,
    };
    let change = Change {
        edit,
        replacement: asked.replace,
        remove_tags: asked.remove_tags.unwrap_or_default(),
        add_tags: asked.add_tags.unwrap_or_default(),
    };
    let is_dry_run = asked.dry_run == Some(true);
    let domain = selection.filter.domain.as_deref().unwrap_or_default();
    let key =
        |code: &String| Key::new(domain, code.strip_prefix('/').unwrap_or(code).as_bytes(), "");
    let keys = match (asked.codes, asked.links) {
        (Some(codes), _) => Some(codes.iter().map(key).collect::<Result<_, _>>()?),
        (None, names) => names.map(keys_of).transpose()?,
    };
    let changed = match keys {
        Some(keys) => {
            to_its_end(edit_named(app, caller, selection, keys, change, is_dry_run)).await?
        }
        None => edit_selected(app, caller, selection, change, is_dry_run).await?,
    };
    Ok(Json(changed))
}

impl BulkEdit {
    fn check(&self) -> Result<(), Error> {
        let tags =
            [&self.add_tags, &self.remove_tags].map(|tags| tags.as_deref().unwrap_or_default());
        tags.iter().try_for_each(|tags| links::values::details(None, tags))?;
        let cause = if self.criteria.is_none() && self.codes.is_none() && self.links.is_none() {
            "say which links, with where, codes or links; an empty where is all of them".into()
        } else if self.codes.is_some() && self.links.is_some() {
            "give codes or links, and not both".into()
        } else if self.set.is_none() && self.replace.is_none() && tags.concat().is_empty() {
            "say what to change, with set, replace, add_tags or remove_tags".into()
        } else if self.codes.as_ref().is_some_and(|codes| codes.len() > CODES_MAX) {
            format!("one request takes at most {CODES_MAX} codes")
        } else if self.set.as_ref().is_some_and(|patch| patch.version.is_some()) {
            "set.version is for an edit of one link".into()
        } else if self.replace.as_ref().is_some_and(|replacement| replacement.find.is_empty()) {
            "replace.find is empty".into()
        } else {
            return Ok(());
        };
        Err(Error::Refused(cause))
    }
}

/// Adds to a failure's message that the work may be partly done.
fn partly(error: Error) -> Error {
    match error {
        Error::Unavailable(cause) => {
            Error::Unavailable(format!("{cause}; some links may have been changed"))
        }
        other => other,
    }
}

pub async fn edit_selected(
    app: Arc<App>,
    caller: Caller,
    selection: Selection,
    change: Change,
    is_dry_run: bool,
) -> Result<Changed, Error> {
    let share = app.search.take_share(&selection).await?;
    let work = async move {
        let _share = share;
        let mut editor = Editor::new(app.gate.clone(), caller, change, is_dry_run);
        let mut scan = app.search.scan(&selection, Cursor::OLDEST);
        while let Some(links) = scan.next().await? {
            editor = editor.edit(&app.publisher, links).await?;
        }
        Ok(editor.result)
    };
    if is_dry_run { work.await } else { to_its_end(work).await.map_err(partly) }
}

async fn edit_named(
    app: Arc<App>,
    caller: Caller,
    selection: Selection,
    keys: Vec<Key>,
    change: Change,
    is_dry_run: bool,
) -> Result<Changed, Error> {
    let mut editor = Editor::new(app.gate.clone(), caller.clone(), change, is_dry_run);
    let mut seen = std::collections::HashSet::new();
    for some in keys.chunks(CODES_PER_READ) {
        let caller = caller.clone();
        let keys = some.to_vec();
        let found = app.store.read(move |db| {
            keys.iter()
                .map(|key| Error::of_one(links::find(db, &caller, key)))
                .collect::<Result<Vec<_>, _>>()
        });
        let mut links = Vec::new();
        for (key, found) in some.iter().zip(found.await.map_err(partly)?) {
            match found {
                Ok(stored) if seen.insert(stored.id) && selection.filter.holds_for(&stored) => {
                    links.push(stored)
                }
                Ok(_) => {}
                Err(error) => editor.refuse(key, &error),
            }
        }
        app.search.narrow(&selection, &mut links).await.map_err(partly)?;
        editor = editor.edit(&app.publisher, links).await.map_err(partly)?;
    }
    Ok(editor.result)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkDeletion {
    /// The links and rules to delete.
    #[schema(max_items = 1000)]
    links: Vec<LinkName>,
}

/// Delete many links
///
/// Those that cannot be deleted are listed, and the rest are gone.
#[utoipa::path(post, path = "/bulk/delete", operation_id = "delete_links", tag = "links", security(("key" = ["editor"])), request_body = BulkDeletion,
    responses((status = 200, description = "What was done", body = Changed)))]
pub async fn delete(
    State(app): Shared,
    caller: Caller,
    body: Body,
) -> Result<Json<Changed>, Error> {
    let BulkDeletion { links } = extract::parse(&extract::bytes(body, 2 * BODY_BYTES_MAX).await?)?;
    let mut keys = keys_of(links)?;
    keys.reverse();
    let editor = Editor::new(app.gate.clone(), caller.clone(), Change::default(), false);
    let step = |tx: &mut Tx<'_>, (keys, caller, editor): &mut (Vec<Key>, Caller, Editor)| {
        let Some(key) = keys.pop() else { return Ok(false) };
        match Error::of_one(edit::delete(tx, caller, &key.clone().into()))? {
            Ok(()) => editor.result.changed += 1,
            Err(error) => editor.refuse(&key, &error),
        }
        Ok(true)
    };
    let deleted =
        to_its_end(async move { app.publisher.in_slices((keys, caller, editor), step).await });
    let (_, _, editor) = deleted.await.map_err(partly)?;
    Ok(Json(editor.result))
}

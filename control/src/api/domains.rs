//! `/api/v1/domains`

use super::{
    App, Shared,
    domain_view::{ANY_HOST, Domain, shown_name, stored_name},
    extract::{self, Segment},
};
use crate::{
    Error,
    access::Caller,
    links::{
        Gate,
        case::{self, Conversion},
        loops,
        ownership::{self, manages},
        values::{self, present},
    },
    store::{Actor, Db, ListedDomain, Priority, Tx},
    threads::{to_its_end, while_wanted},
};
use axum::{Json, body::Body, extract::State, http::StatusCode};
use carom_link::{Destination, DomainDraft, DomainSettings, Draft};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::sync::Arc;
use utoipa::ToSchema;

/// Room for all pages and files at their longest, escaped as JSON.
const BODY_BYTES_MAX: usize = 2 << 20;

/// In a change, what is left out stays as it is, and an empty string clears a URL, a page or a
/// file.
#[derive(Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// For an admin. Only this owner's links answer on the domain then, and no other owner sees it.
    /// A null makes it shared again. When it leaves an owner, its URLs, pages and files are cleared.
    #[serde(default, deserialize_with = "present")]
    owner: Option<Option<String>>,
    /// The domain's links match in any letter case.
    ignore_case: Option<bool>,
    /// Where `/` goes, unless a link has it.
    root_url: Option<String>,
    /// HTML for `/`, where there is no `root_url`.
    root_page: Option<String>,
    /// Where an unknown path goes.
    unknown_url: Option<String>,
    /// HTML for the 404.
    unknown_page: Option<String>,
    /// Where expired, deleted and disabled links go.
    expired_url: Option<String>,
    /// HTML for the 410.
    expired_page: Option<String>,
    /// HTML for the 451.
    blocked_page: Option<String>,
    /// Served as `/robots.txt`.
    robots_txt: Option<String>,
    /// Served as `/.well-known/apple-app-site-association`: a JSON object, or a string of one.
    #[schema(value_type = Option<JsonFile>)]
    apple_app_site_association: Option<Box<RawValue>>,
    /// Served as `/.well-known/assetlinks.json`: a JSON array, or a string of one.
    #[schema(value_type = Option<JsonFile>)]
    assetlinks: Option<Box<RawValue>>,
}

/// JSON as itself, or as the text of its file.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
#[allow(dead_code, reason = "only its schema is used")]
enum JsonFile {
    Text(String),
    Object(std::collections::BTreeMap<String, serde_json::Value>),
    Array(Vec<serde_json::Value>),
}

/// What a string holds, or any other value as it was written.
fn json_file(given: &RawValue) -> String {
    serde_json::from_str(given.get()).unwrap_or_else(|_| given.get().into())
}

impl Settings {
    fn over(self, old: &DomainDraft) -> DomainDraft {
        let owner = self.owner.map_or(old.owner.clone(), extract::given);
        // What one customer has put there must not answer for the next.
        let old = if old.owner.is_some() && owner != old.owner {
            DomainDraft { ignore_case: old.ignore_case, ..DomainDraft::default() }
        } else {
            old.clone()
        };
        let apple = self.apple_app_site_association.as_deref().map(json_file);
        DomainDraft {
            owner,
            ignore_case: self.ignore_case.unwrap_or(old.ignore_case),
            root_url: self.root_url.or(old.root_url),
            root_page: self.root_page.or(old.root_page),
            unknown_url: self.unknown_url.or(old.unknown_url),
            unknown_page: self.unknown_page.or(old.unknown_page),
            expired_url: self.expired_url.or(old.expired_url),
            expired_page: self.expired_page.or(old.expired_page),
            blocked_page: self.blocked_page.or(old.blocked_page),
            robots_txt: self.robots_txt.or(old.robots_txt),
            apple_app_site_association: apple.or(old.apple_app_site_association),
            assetlinks: self.assetlinks.as_deref().map(json_file).or(old.assetlinks),
        }
    }
}

fn sees(caller: &Caller, domain: &ListedDomain) -> bool {
    caller.may_use(&domain.name)
        && domain.settings.owner.as_ref().is_none_or(|owner| caller.speaks_for(owner))
}

pub fn find(db: &Db, caller: &Caller, name: &str) -> Result<ListedDomain, Error> {
    db.listed_domain(name)?.filter(|domain| sees(caller, domain)).ok_or(Error::NotFound("domain"))
}

/// The caller's own and the shared ones, by name.
pub async fn visible(app: &App, caller: &Caller) -> Result<Vec<ListedDomain>, Error> {
    if caller.is_admin() {
        return app.store.domains(None).await;
    }
    let mut all = app.store.domains(Some("")).await?;
    all.extend(app.store.domains(Some(caller.owner())).await?);
    all.retain(|domain| sees(caller, domain));
    all.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

#[derive(Serialize, ToSchema)]
pub struct Domains {
    /// By name.
    domains: Vec<Domain>,
}

/// List the domains that the caller can make links on
#[utoipa::path(get, path = "/domains", operation_id = "list_domains", tag = "domains", security(("key" = ["reader"])),
    responses((status = 200, description = "The shared domains, and the caller's own", body = Domains)))]
pub async fn list(State(app): Shared, caller: Caller) -> Result<Json<Domains>, Error> {
    let all = visible(&app, &caller).await?.into_iter();
    Ok(Json(Domains { domains: all.map(|domain| Domain::new(&app, &caller, domain)).collect() }))
}

/// Read a domain, with the state of its certificate
#[utoipa::path(get, path = "/domains/{name}", operation_id = "read_domain", tag = "domains", security(("key" = ["reader"])),
    params(("name" = String, Path, description = "A host name, or `*`")), responses((status = 200, description = "The domain", body = Domain)))]
pub async fn read(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
) -> Result<Json<Domain>, Error> {
    let name = stored_name(&name)?;
    let their_caller = caller.clone();
    let domain = app.store.read(move |db| find(db, &their_caller, &name)).await?;
    Ok(Json(Domain::new(&app, &caller, domain)))
}

/// Add a domain, or change its settings
///
/// An admin can do both, and an editor can change a domain that its owner has. The name `*` stands
/// for links with no domain, and for hosts with no settings of their own.
#[utoipa::path(patch, path = "/domains/{name}", operation_id = "set_domain", tag = "domains", security(("key" = ["editor"])),
    params(("name" = String, Path, description = "A host name, or `*`")),
    request_body = Settings, responses((status = 200, description = "The domain as it is now", body = Domain)))]
pub async fn set(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
    body: Body,
) -> Result<Json<Domain>, Error> {
    let changes: Settings = extract::parse(&extract::bytes(body, BODY_BYTES_MAX).await?)?;
    let domain = change(app.clone(), caller.clone(), stored_name(&name)?, changes).await?;
    Ok(Json(Domain::new(&app, &caller, domain)))
}

/// A change of settings. It is judged once ahead of the work on the domain's links, and once more
/// where it is saved.
#[derive(Clone)]
struct Proposal {
    gate: Arc<Gate>,
    caller: Caller,
    name: String,
    changes: Settings,
}

/// A domain's settings before and after a change.
#[derive(Clone)]
struct Transition {
    old: DomainSettings,
    new: DomainSettings,
}

impl Proposal {
    fn judge(&self, db: &Db) -> Result<Transition, Error> {
        let Self { gate, caller, name, changes } = self;
        let old = db.domain(name)?.unwrap_or_default();
        if !manages(caller, name, &old) {
            let cause = "only an admin can add a domain, or change one that is not your own";
            return Err(Error::Forbidden(cause.into()));
        }
        if !db.has_domain(name)? {
            values::new_domain(name)?;
        }
        let new = gate.admit_domain(caller, changes.clone().over(&old), &old)?;
        if new.owner != old.owner {
            self.check_new_owner(new.owner.as_deref())?;
        }
        loops::check_fallbacks(&gate.public_url, db, name, &new, &old)?;
        Ok(Transition { old, new })
    }

    fn check_new_owner(&self, owner: Option<&str>) -> Result<(), Error> {
        if !self.caller.is_admin() {
            return Err(Error::Forbidden("only an admin can change a domain's owner".into()));
        }
        if owner.is_some() && (self.name.is_empty() || self.name == self.gate.public_url.host()) {
            let cause = "the links with no domain answer there, so it cannot have an owner";
            return Err(Error::Refused(cause.into()));
        }
        owner.map_or(Ok(()), values::owner)
    }

    fn save(&self, tx: &mut Tx<'_>, checked_owner: Option<&String>) -> Result<ListedDomain, Error> {
        let Transition { old, new } = self.judge(tx)?;
        if old.owner.as_ref() != checked_owner {
            return Err(Error::Conflict("the domain has got another owner meanwhile".into()));
        }
        tx.save_domain(&self.name, &new)?;
        let owner = new.owner.as_ref().map(|owner| format!(" (of {owner})")).unwrap_or_default();
        let detail = shown_name(self.name.clone()) + &owner;
        tx.audit(&self.caller.actor, "set domain", None, &detail)?;
        find(tx, &self.caller, &self.name)
    }
}

pub async fn change(
    app: Arc<App>,
    caller: Caller,
    name: String,
    changes: Settings,
) -> Result<ListedDomain, Error> {
    let names_owner = changes.owner.is_some() && caller.is_admin();
    let proposal =
        Proposal { gate: app.gate.clone(), caller: caller.clone(), name: name.clone(), changes };
    let early = proposal.clone();
    let transition = app.store.read(move |db| early.judge(db)).await?;
    if !caller.is_admin() {
        screen_fallbacks(&app, &transition).await?;
    }
    check_links(&app, name.clone(), transition.clone()).await?;
    let Transition { old, new } = transition;
    let mut conversion =
        (new.ignore_case != old.ignore_case).then(|| Conversion::new(&name, new.ignore_case));
    to_its_end(async move {
        // The setting comes after the links, so that a change that breaks off can be repeated.
        if let Some(conversion) = &mut conversion {
            conversion.catch_up(&app.publisher).await?;
        }
        let saved = app
            .publisher
            .change(Priority::Ordinary, move |tx| proposal.save(tx, old.owner.as_ref()));
        let domain = saved.await?;
        if let Some(conversion) = &mut conversion {
            conversion.catch_up(&app.publisher).await?;
        }
        if let Some(owner) = new.owner.as_ref().filter(|_| names_owner) {
            ownership::clear(&app.publisher, &caller.actor, &name, owner).await?;
        }
        Ok(domain)
    })
    .await
}

/// Asks Safe Browsing about the fallback URLs that change.
async fn screen_fallbacks(app: &App, transition: &Transition) -> Result<(), Error> {
    for (url, old_url) in transition.new.urls().into_iter().zip(transition.old.urls()) {
        if url != old_url {
            let destination = Destination::stored(url.unwrap_or_default().into());
            app.screen.consult(&Draft { destination, ..Draft::default() }).await?;
        }
    }
    Ok(())
}

/// Fails if the domain's links stand in the way of its new owner, or of ignoring letter case.
async fn check_links(app: &App, domain: String, transition: Transition) -> Result<(), Error> {
    let Transition { old, new } = transition;
    let store = app.store.clone();
    let checked = while_wanted(move |interest| {
        if new.owner != old.owner {
            ownership::check(&store, &domain, new.owner.as_deref(), interest)?;
        }
        if new.ignore_case && !old.ignore_case {
            case::check(&store, &domain, interest)?;
        }
        Ok(())
    });
    checked.await
}

fn remove(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
    keeps_certificate: bool,
) -> Result<(), Error> {
    tx.remove_domain(name)?;
    tx.change_certificate(name, |it| {
        if keeps_certificate { it.is_owned = false } else { it.give_up() }
    })?;
    tx.audit(actor, "remove domain", None, name)
}

fn is_named_for_acme(app: &App, name: &str) -> bool {
    app.config.acme.as_ref().is_some_and(|acme| acme.names(name))
}

/// For a domain whose owner is being deleted. One that still has others' blocked links stays, shared.
pub async fn free(app: &App, actor: Actor, name: String) -> Result<(), Error> {
    let keeps_certificate = is_named_for_acme(app, &name);
    let freed = app.publisher.change(Priority::Ordinary, move |tx| {
        if tx.has_living_links_on(&name)? {
            tx.save_domain(&name, &DomainSettings::default())
        } else {
            remove(tx, &actor, &name, keeps_certificate)
        }
    });
    freed.await
}

/// Remove a domain
///
/// Its settings and its certificate go with it. The answer is 409 while it has links.
#[utoipa::path(delete, path = "/domains/{name}", operation_id = "delete_domain", tag = "domains", security(("key" = ["admin"])),
    params(("name" = String, Path, description = "A host name")), responses((status = 204, description = "Removed")))]
pub async fn delete(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
) -> Result<StatusCode, Error> {
    let name = stored_name(&name)?;
    if name.is_empty() {
        return Err(Error::Refused(format!(
            "{ANY_HOST} cannot be removed; clear its settings instead"
        )));
    }
    let keeps_certificate = is_named_for_acme(&app, &name);
    let removed = app.publisher.change(Priority::Ordinary, move |tx| {
        find(tx, &caller, &name)?;
        if tx.has_living_links_on(&name)? {
            return Err(Error::Conflict(format!("{name} still has links; delete them first")));
        }
        remove(tx, &caller.actor, &name, keeps_certificate)
    });
    removed.await.map(|()| StatusCode::NO_CONTENT)
}

/// Try again now to obtain a domain's certificate
///
/// Use it once the domain's DNS is mended. The authority's limits still hold.
#[utoipa::path(post, path = "/domains/{name}/certificate", operation_id = "retry_certificate", tag = "domains", security(("key" = ["editor"])),
    params(("name" = String, Path, description = "A host name")), responses((status = 202, description = "The domain as it is now", body = Domain)))]
pub async fn retry(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
) -> Result<(StatusCode, Json<Domain>), Error> {
    let name = stored_name(&name)?;
    let their_caller = caller.clone();
    let is_covered = app.config.acme.as_ref().is_some_and(|acme| acme.covers(&name));
    let retried = app.store.write(move |tx| {
        if !manages(&their_caller, &name, &find(tx, &their_caller, &name)?.settings) {
            return Err(Error::Forbidden(
                "only an admin can do that for a domain that is shared".into(),
            ));
        }
        if !is_covered {
            return Err(Error::Conflict(
                "control obtains no certificate for it; start it with --acme-domains".into(),
            ));
        }
        tx.change_certificate(&name, |it| {
            if it.due_at_ms.is_none() || it.state.error.is_some() {
                it.due_at_ms = Some(tx.now_ms);
            }
        })?;
        find(tx, &their_caller, &name)
    });
    Ok((StatusCode::ACCEPTED, Json(Domain::new(&app, &caller, retried.await?.0))))
}

//! A row's routes, schedule, limits and preview.

use super::Row;
use crate::{
    Options,
    columns::Field,
    dates,
    values::{count, flag, is_blank, says_yes},
};
use carom_link::{Extras, Preview, Refusal, Routes, Script};
use serde_json::Value;
use std::borrow::Cow;

impl<'a> Row<'a> {
    /// All but the password.
    pub(super) fn extras(&self, options: &Options) -> Result<Extras, Refusal> {
        self.refuse_foreign_limits(options)?;
        let date = |text| dates::parse_ms(text, options.date_order);
        let url = |text| options.policy.clean(text);
        Ok(Extras {
            routes: match self.json(Field::Routes, "routes")? {
                Some(json) => Routes::read(&json, &options.policy)?,
                None => Routes::default(),
            },
            starts_at_ms: self.scalar(Field::Starts, "starts_at", date)?,
            expired_url: self.scalar(Field::ExpiredUrl, "expired_url", url)?,
            max_clicks: self.scalar(Field::MaxClicks, "max_clicks", click_limit)?.flatten(),
            confirm: self.scalar(Field::Confirm, "confirm", flag)?.unwrap_or(false),
            password: None,
            preview: self.preview()?,
            replace_query: self
                .scalar(Field::ReplaceQuery, "replace_query", flag)?
                .unwrap_or(false),
            // A table may have a column of this name for something else.
            script: self
                .member(Field::Script)
                .filter(|it| it.is_object())
                .map(|json| Script::read(json, &options.policy))
                .transpose()?,
            ..Extras::default()
        })
    }

    /// `clicks` is the link's total, which may include clicks from before it had a limit.
    pub(super) fn spent_clicks(&self, extras: &Extras, clicks: u64) -> Result<u32, Refusal> {
        match self.scalar(Field::SpentClicks, "spent_clicks", click_count)? {
            Some(spent) => Ok(spent),
            None if extras.max_clicks.is_some() && clicks > 0 => Err(Refusal::new(
                "the link has had clicks, and the row does not say how many of them count",
            )
            .at("max_clicks")
            .help("add spent_clicks, which may be 0")),
            None => Ok(0),
        }
    }

    /// A link that was open only for a while must not come to be open for good.
    fn refuse_foreign_limits(&self, options: &Options) -> Result<(), Refusal> {
        if says_yes(self.text(Field::VisitsMax)) {
            return Err(Refusal::new(
                "the link allows only so many visits, and the row does not say how many are left",
            )
            .help("write the limit as max_clicks, and the visits so far as spent_clicks"));
        }
        let date = |text| dates::parse_ms(text, options.date_order);
        if self.optional(Field::ValidSince, date)?.is_some_and(dates::is_future) {
            return Err(Refusal::new("the link is not valid yet")
                .help("write its start as starts_at, or pass --column starts_at=NAME"));
        }
        Ok(())
    }

    /// People's tables and other tools have columns of this name too, for a thumbnail or a flag.
    fn preview(&self) -> Result<Option<Box<Preview>>, Refusal> {
        let is_ours = match self.member(Field::Preview) {
            Some(member) if !member.is_string() => member.is_object(),
            _ => self.text(Field::Preview).starts_with('{'),
        };
        if !is_ours {
            return Ok(None);
        }
        let json = self.json(Field::Preview, "preview");
        match json.and_then(|json| json.map_or(Ok(None), |json| Preview::read(&json))) {
            Err(_) if self.is_foreign(Field::Preview) => Ok(None),
            preview => preview,
        }
    }

    /// A field that holds one value. A refusal names it.
    pub(super) fn scalar<T>(
        &self,
        field: Field,
        name: &str,
        parse: impl FnOnce(&'a str) -> Result<T, Refusal>,
    ) -> Result<Option<T>, Refusal> {
        if self.member(field).is_some_and(|member| member.is_array() || member.is_object()) {
            return Err(Refusal::new("it must be one value, and not a list or an object").at(name));
        }
        self.optional(field, parse).map_err(|refusal| refusal.at(name))
    }

    /// A field that holds JSON: a member as it is, or the text of a cell or a string.
    fn json(&self, field: Field, name: &str) -> Result<Option<Cow<'a, Value>>, Refusal> {
        match (self.member(field), self.text(field)) {
            (Some(member), _) if !member.is_string() => Ok(Some(Cow::Borrowed(member))),
            (_, text) if is_blank(text) => Ok(None),
            (_, text) => match serde_json::from_str(text) {
                Ok(value) => Ok(Some(Cow::Owned(value))),
                Err(cause) => Err(Refusal::new(format!("its text is not JSON: {cause}")).at(name)),
            },
        }
    }
}

/// Tables write 0 or a no for a link that has no limit.
fn click_limit(text: &str) -> Result<Option<u32>, Refusal> {
    says_yes(text).then(|| click_count(text)).transpose()
}

fn click_count(text: &str) -> Result<u32, Refusal> {
    u32::try_from(count(text)?).map_err(|_| Refusal::new(format!("it may be at most {}", u32::MAX)))
}

//! POST requests that are held until their bodies have come, since one may carry a password.

use super::{
    Fields,
    streams::{Streams, Upload},
};
use crate::limits::{FORM_BYTES_MAX, FORMS_HELD_MAX};

pub struct Form {
    pub stream: u32,
    pub fields: Fields,
    pub body: Vec<u8>,
}

#[derive(Default)]
pub struct Forms(Vec<Form>);

impl Forms {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.0.len() < FORMS_HELD_MAX
    }

    pub fn hold(&mut self, stream: u32, fields: &Fields) {
        self.0.push(Form { stream, fields: fields.clone(), body: Vec::new() });
    }

    pub fn receive(&mut self, stream: u32, data: &[u8]) {
        if let Some(form) = self.0.iter_mut().find(|form| form.stream == stream) {
            form.body.extend_from_slice(data);
        }
    }

    /// One whose body has ended, or is too long for a form and is left empty.
    pub fn take_finished(&mut self, streams: &Streams) -> Option<Form> {
        self.0.retain(|form| streams.upload(form.stream).is_some());
        let is_too_long = |form: &Form| form.body.len() > FORM_BYTES_MAX;
        let has_ended =
            |form: &Form| !matches!(streams.upload(form.stream), Some(Upload::Open { .. }));
        let at = self.0.iter().position(|form| is_too_long(form) || has_ended(form))?;
        let mut form = self.0.remove(at);
        if is_too_long(&form) {
            form.body.clear();
        }
        Some(form)
    }
}

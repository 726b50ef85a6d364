//! The account with the authority. All domains and all controls share one, since engines know a
//! single thumbprint.

use super::{Acme, retry::Failure, transport::Transport};
use crate::{
    Error,
    store::{ACME, Db, Store},
};
use instant_acme::{Account, AccountCredentials, NewAccount};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    directory: String,
    account: serde_json::Value,
    thumbprint: Option<String>,
}

fn read(db: &Db) -> Result<Saved, Error> {
    db.setting(ACME).map(Option::unwrap_or_default)
}

/// What engines answer challenges with.
pub fn thumbprint(db: &Db) -> Result<Option<String>, Error> {
    Ok(read(db)?.thumbprint)
}

pub struct Registration {
    credentials: serde_json::Value,
    pub thumbprint: String,
}

impl Registration {
    /// Makes the account if the store has none with this authority.
    pub async fn get(store: &Store, acme: &Acme, transport: &Transport) -> Result<Self, Failure> {
        static MAKING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let _making = MAKING.lock().await;
        let mut saved = store.read(read).await?;
        if saved.directory != acme.directory {
            let new = register(acme, transport).await?;
            // Another control may have been faster.
            let first = store.write(move |tx| match read(tx)? {
                theirs if theirs.directory == new.directory => Ok(theirs),
                _ => tx.save_setting(ACME, &new).map(|()| new),
            });
            (saved, _) = first.await?;
        }
        Ok(Self { credentials: saved.account, thumbprint: saved.thumbprint.unwrap_or_default() })
    }

    pub async fn open(&self, transport: &Transport) -> Result<Account, Failure> {
        let credentials = serde_json::from_str::<AccountCredentials>(&self.credentials.to_string());
        let credentials = credentials.map_err(instant_acme::Error::from)?;
        Ok(Account::builder_with_http(Box::new(transport.clone()))
            .from_credentials(credentials)
            .await?)
    }
}

async fn register(acme: &Acme, transport: &Transport) -> Result<Saved, Failure> {
    let contact = acme.email.as_ref().map(|email| format!("mailto:{email}"));
    let contact = contact.as_deref();
    let wanted = NewAccount {
        contact: contact.as_slice(),
        terms_of_service_agreed: true,
        only_return_existing: false,
    };
    let builder = Account::builder_with_http(Box::new(transport.clone()));
    let (account, credentials) = builder.create(&wanted, acme.directory.clone(), None).await?;
    Ok(Saved {
        directory: acme.directory.clone(),
        account: serde_json::json!(credentials),
        thumbprint: Some(account.key_thumbprint().into()),
    })
}

//! The statements that each database writes in its own SQL, with their parameters and results.

pub struct Statements {
    // Transactions
    pub set_savepoint: &'static str,
    pub release_savepoint: &'static str,
    pub roll_back_to_savepoint: &'static str,
    /// The feed's head, the last ids of links and of the audit trail, the mark of the index for
    /// reuse, the events' last offset, and the setting with the given name.
    pub start_of_write: &'static str,
    /// The [`Driver::server_id`](super::driver::Driver::server_id) that was written to last.
    pub noted_server: &'static str,
    pub note_server: &'static str,

    // Links. A query gives all the columns of `tables::LINKS`.
    pub link_by_id: &'static str,
    /// Stem, domain, key.
    pub link_by_key: &'static str,
    /// An id and a limit.
    pub whole_links_after: &'static str,
    /// Only its id, time of creation, owner, key as it was written, and suspension.
    pub link_id_by_key: &'static str,

    // Many links. To keep a result small, `extras` of over 2 KiB come as no bytes.
    /// Stem, domain, limit.
    pub links_on_domain: &'static str,
    /// Stem, limit.
    pub links_on_any_domain: &'static str,
    /// Stem.
    pub domains_with_stem: &'static str,
    /// An id and a limit. Those that name an owner or a domain take it first.
    pub links_after: &'static str,
    pub links_before: &'static str,
    pub owners_links_after: &'static str,
    pub owners_links_before: &'static str,
    pub domains_links_after: &'static str,
    pub domains_links_before: &'static str,
    /// Unless they are sealed. A time and a limit.
    pub expired_links: &'static str,

    // Changes to a link
    /// The columns of `tables::LINKS`, with the id last.
    pub update_link: &'static str,
    /// The count, and the link's id.
    pub set_spent_clicks: &'static str,

    // Links that one request could reach. Long `extras` come as no bytes here too.
    /// Many stems, for `query_many` alone. That gives those that a link has, some perhaps
    /// repeatedly, in up to 5,000 rows.
    pub stems_in_use: &'static str,
    /// Stem, the owner to leave out, limit. It leaves out owned and removed domains too.
    pub others_links: &'static str,
    /// Stem, domain, the owner to leave out, limit.
    pub others_links_on_domain: &'static str,
    /// Stem, two domains, whether every shared domain counts too, limit.
    pub sealed_links: &'static str,

    // The index for reuse
    /// The ids of the few oldest with a fingerprint.
    pub reusable_links: &'static str,
    /// Fingerprint, id.
    pub forget_reusable: &'static str,
    pub forget_reuse_mark: &'static str,

    // The feed. A position is epoch, sequence and time.
    pub head: &'static str,
    /// Positions and bytes, from a sequence on and up to a limit.
    pub entry_sizes: &'static str,
    /// Positions and records, from a sequence on and up to a limit.
    pub entries: &'static str,
    /// Records, sequence.
    pub rewrite_entry: &'static str,
    pub drop_entries_before: &'static str,
    pub drop_feed_links_before: &'static str,
    /// Their sequences. A bucket, a sequence to start after, and a limit.
    pub entries_of_bucket: &'static str,
    /// Sequences with their buckets. A sequence to start after, and a limit.
    pub buckets_after: &'static str,
    pub first_indexed_entry: &'static str,

    // The audit trail. An entry is id, time, key id, action, the link's key, detail, trace id
    // and person.
    /// An id and a limit.
    pub audit_before: &'static str,
    /// A link's id, an entry's id and a limit.
    pub links_audit_before: &'static str,
    pub audit_by_id: &'static str,
    /// The id and the last link of the entry for many links that starts next below a link's id.
    pub audit_of_many: &'static str,
    /// Of the entries on one link alone.
    pub clear_audit_details: &'static str,

    // Answers that are kept for an Idempotency-Key
    /// Hash, status and body. Key id, name, and the time that it must be later than.
    pub answer: &'static str,
    pub save_answer: &'static str,
    /// Each name, and whether its answer holds a text. Text, key id, a name to start after, limit.
    pub answers_holding: &'static str,
    /// Key id, name.
    pub forget_answer: &'static str,
    /// A time and a limit.
    pub forget_answers: &'static str,

    // Reports of abuse
    /// The columns of `tables::REPORTS`, up to a limit.
    pub most_reported: &'static str,
    pub count_report: &'static str,
    pub close_report: &'static str,

    // Small tables. One that saves takes all columns, and replaces the row with that key.
    pub save_takedown: &'static str,
    pub lift_takedown: &'static str,
    /// Its settings.
    pub domain: &'static str,
    /// Many names, for `query_many` alone. That gives those that a domain has.
    pub domains_in_use: &'static str,
    pub save_domain: &'static str,
    pub save_key: &'static str,
    /// The columns of `tables::LEASE`.
    pub lease: &'static str,
    /// Next id, allowance, time, and the next id that the row must still have.
    pub swap_mark: &'static str,
    /// When it is due.
    pub job: &'static str,
    pub save_job: &'static str,
    /// Its value.
    pub setting: &'static str,
    pub save_setting: &'static str,
    pub forget_setting: &'static str,

    // Domains
    /// It gives a row if the domain has a link that is not deleted.
    pub living_link_on_domain: &'static str,
    /// Name, settings, and its certificate's state and due time. The first name, and a limit.
    pub domains_from: &'static str,
    /// The same, with the owner first.
    pub owners_domains_from: &'static str,
    pub remove_domain: &'static str,

    // Owners
    /// The columns of `tables::OWNERS`.
    pub owner: &'static str,
    /// Name, further links, further rules, and the time, should the owner be new.
    pub add_to_owner: &'static str,
    /// Quotas, name.
    pub set_quotas: &'static str,
    /// Offset, name.
    pub note_dropped_events: &'static str,
    pub remove_owner: &'static str,

    // Events. A query takes an offset to start after and a limit, and any owner ahead of those.
    pub last_event_offset: &'static str,
    /// Offset, owner, time, count and the body's bytes.
    pub event_heads: &'static str,
    pub owners_event_heads: &'static str,
    /// Offset, owner and body.
    pub events: &'static str,
    pub owners_events: &'static str,
    /// Owner, count, body, offset.
    pub rewrite_events: &'static str,
    /// Owner, and the first and the last offset.
    pub drop_events: &'static str,

    // Webhooks. A query gives the columns of `tables::WEBHOOKS`.
    pub webhook: &'static str,
    pub owners_webhooks: &'static str,
    pub save_webhook: &'static str,
    pub remove_webhook: &'static str,
    /// A webhook's attempts, the latest first.
    pub deliveries: &'static str,
    /// A webhook's id, and the number of the last to go.
    pub drop_deliveries: &'static str,

    // Sessions. A query gives the columns of `tables::SESSIONS`.
    pub session: &'static str,
    /// The latest first.
    pub holders_sessions: &'static str,
    /// A time and a limit.
    pub expired_sessions: &'static str,
    pub end_session: &'static str,
    pub end_all_sessions: &'static str,

    // Certificates. A query gives the columns of `tables::CERTIFICATES`.
    pub certificate: &'static str,
    /// A revision and a limit.
    pub certificates_after: &'static str,
    /// A time and a limit.
    pub due_certificates: &'static str,
    pub last_certificate_revision: &'static str,
    pub save_certificate: &'static str,
    pub make_certificates_due: &'static str,
}

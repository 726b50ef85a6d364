//! A server's side of a visit, as the benchmark hands it to the floor.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct ServerScript {
    pub steps: Vec<Step>,
    /// Whether the server closes after the last step, without waiting for the client.
    pub closes: bool,
    /// Sent after the client's FIN.
    pub farewell_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub awaited_bytes: usize,
    pub operations: Vec<Operation>,
    pub reply_bytes: usize,
}

/// The public-key operations that a handshake cannot avoid.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Operation {
    X25519Key,
    X25519Agreement,
    MlKemEncapsulation,
    EcdsaSignature,
}

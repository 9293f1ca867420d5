//! Why a request gets no answer.

use serde_json::json;

/// A request that cannot be answered.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The HTTP status.
    pub status: u16,
    /// The field or the query parameter at fault, if one is.
    pub field: Option<String>,
    /// The place and the remedy.
    pub message: String,
}

impl Refusal {
    /// One that concerns no field.
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, field: None, message: message.into() }
    }

    /// The same about a field.
    pub fn about(self, field: &str) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// The body of the response.
    pub fn json(&self) -> String {
        json!({"error": self.message, "field": self.field}).to_string()
    }
}

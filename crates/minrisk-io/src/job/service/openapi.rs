//! The description of a served model, in OpenAPI 3.1.

use minrisk::{Column, Loss, Model};
use minrisk_core::model::{names_entities, ranges};
use minrisk_media::Medium;
use serde_json::{Map, Value, json};

use super::MOST_RECORDS;
use crate::Result;
use crate::job::schema::Schema;

/// A query parameter of `POST /predict`.
pub struct Parameter {
    /// As it stands in the query.
    pub name: String,
    /// What it does.
    pub description: String,
    /// Whether it is `true` or `false`, and otherwise a text.
    pub is_switch: bool,
}

/// The document of `GET /openapi.json`. `body_limit` is in bytes.
pub fn openapi(model: &Model, parameters: &[Parameter], body_limit: usize) -> Result<String> {
    let schema = Schema::from_model(model)?;
    let content = |schema: Value| json!({"application/json": {"schema": schema}});
    let one_or_list = |name: &str| {
        let one = json!({"$ref": format!("#/components/schemas/{name}")});
        content(json!({"oneOf": [one, {"type": "array", "items": one, "maxItems": MOST_RECORDS}]}))
    };
    let refusal =
        |why: &str| json!({"description": why, "content": content(json!({"$ref": "#/components/schemas/Error"}))});
    let parameter = |of: &Parameter| {
        let kind = if of.is_switch { "boolean" } else { "string" };
        json!({"name": of.name, "in": "query", "description": of.description, "schema": {"type": kind}})
    };
    let field = |name: String| {
        let input = schema.inputs.iter().position(|input| input.name() == name);
        (name, input.map_or(json!({"type": "number"}), |at| describe(model, &schema, at)))
    };
    let document = json!({
        "openapi": "3.1.0",
        "info": {"title": format!("Predicting {}", model.targets().join(", ")), "version": env!("CARGO_PKG_VERSION")},
        "paths": {
            "/predict": {"post": {
                "operationId": "predict",
                "summary": "The answer for one record, or for each of a list",
                "parameters": parameters.iter().map(parameter).collect::<Value>(),
                "requestBody": {"required": true, "content": one_or_list("Record")},
                "responses": {
                    "200": {
                        "description": "The columns of `minrisk predict`, shaped as the request was",
                        "headers": {"Minrisk-Warnings": {"description": "A JSON list of what to check", "schema": {"type": "string"}}},
                        "content": one_or_list("Answer"),
                    },
                    "400": refusal("The body is not the JSON of records, or a query parameter is wrong"),
                    "408": refusal("The body came too slowly"),
                    "413": refusal(&format!("The body has over {body_limit} bytes, or over {MOST_RECORDS} records")),
                    "422": refusal("A field is absent, or holds a value that the model cannot take"),
                },
            }},
            "/health": {"get": {"operationId": "health", "responses": {"200": {"description": "The model is ready"}}}},
        },
        "components": {"schemas": {
            "Record": {
                "type": "object",
                "description": "A missing value is null. Other fields are passed over.",
                "required": schema.needed().collect::<Value>(),
                "properties": schema.needed().map(field).collect::<Map<_, _>>(),
            },
            "Answer": {"type": "object", "description": "Query parameters add more fields.", "properties": answers(model, &schema)},
            "Error": {
                "type": "object",
                "required": ["error", "field"],
                "properties": {"error": {"type": "string"}, "field": {"type": ["string", "null"]}},
            },
        }},
    });
    Ok(format!("{document:#}"))
}

fn describe(model: &Model, schema: &Schema, at: usize) -> Value {
    let input: &Column = &schema.inputs[at];
    let medium = schema.media.iter().find(|media| media.column == input.name()).map(|media| media.map.medium());
    match (medium, input.levels()) {
        (Some(Medium::Text), _) => json!({"type": ["string", "null"], "description": "Free text"}),
        (Some(medium), _) => {
            json!({"type": ["string", "null"], "contentEncoding": "base64", "description": format!("The bytes of the {medium}'s file")})
        }
        (None, Some(_)) if names_entities(model, at) => {
            json!({"type": ["string", "null"], "description": "A known name, or a new one"})
        }
        (None, Some(levels)) => {
            json!({"type": ["string", "null"], "enum": levels.iter().map(Some).chain([None]).collect::<Vec<_>>()})
        }
        (None, None) if input.is_date() => {
            json!({"type": ["string", "null"], "description": "A date or a time, as in 2024-12-31 or 2024-12-31T18:00:00Z"})
        }
        (None, None) => {
            let range = ranges(model).get(at).map(|[low, high]| format!("From {low} to {high} in training"));
            json!({"type": ["number", "null"], "description": range.unwrap_or_default()})
        }
    }
}

fn answers(model: &Model, schema: &Schema) -> Map<String, Value> {
    let number = |name: &String| (name.clone(), json!({"type": "number"}));
    let actions = if let Loss::Costs(costs) = model.loss() { costs.actions() } else { model.labels() };
    let mut all: Map<String, Value> = match (model.labels(), model.targets()) {
        ([], [_]) if !model.has_tags() => [number(&"prediction".into())].into_iter().collect(),
        ([], targets) => targets.iter().map(number).collect(),
        (classes, _) if schema.is_one_hot() && actions.iter().all(|action| classes.contains(action)) => {
            classes.iter().map(number).collect()
        }
        _ => [("prediction".into(), json!({"type": "string", "enum": actions}))].into_iter().collect(),
    };
    let labels = if model.has_tags() { model.targets() } else { model.labels() };
    all.extend(labels.iter().map(|class| number(&format!("p_{class}"))));
    all
}

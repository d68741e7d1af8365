//! Query parameters: how a route declares them, and how a handler reads them.

use std::collections::HashMap;
use std::str::FromStr;

use axum::extract::Query;
use axum::http::Uri;
use handrail_contract::Refusal;
use handrail_ipc::wire::invalid;

/// A query parameter that a route accepts.
pub(super) struct QueryParameter {
    pub name: &'static str,
    pub kind: QueryKind,
}

/// The type of a query parameter, as the OpenAPI document states it.
pub(super) enum QueryKind {
    Text,
    /// A whole number from 0 to `max`. The handler enforces the bound.
    Integer {
        max: u64,
    },
}

/// The values in a request's query string.
#[derive(Clone)]
pub(super) struct QueryValues(HashMap<String, String>);

impl QueryValues {
    /// Parses a query string, and refuses any parameter that is not among `accepted`.
    pub fn parse(uri: &Uri, accepted: &[QueryParameter]) -> Result<Self, Refusal> {
        // The parser's message is left out, because it may quote the query.
        let Ok(Query(values)) = Query::<HashMap<String, String>>::try_from_uri(uri) else {
            return Err(invalid("the query cannot be read"));
        };
        for name in values.keys() {
            if !accepted.iter().any(|parameter| parameter.name == name) {
                let name = name.escape_default().to_string();
                return Err(invalid(format!("this route's query takes no {name:.40}")));
            }
        }
        Ok(Self(values))
    }

    /// Returns a parameter's text, if it was given.
    pub fn text(&self, parameter: &QueryParameter) -> Option<&str> {
        self.0.get(parameter.name).map(String::as_str)
    }

    /// Parses a parameter as an unsigned integer, if it was given.
    pub fn integer<N: FromStr>(&self, parameter: &QueryParameter) -> Result<Option<N>, Refusal> {
        let Some(text) = self.text(parameter) else { return Ok(None) };
        match text.parse() {
            Ok(number) => Ok(Some(number)),
            Err(_) => Err(invalid(format!("{} must be a whole number, and not negative", parameter.name))),
        }
    }
}

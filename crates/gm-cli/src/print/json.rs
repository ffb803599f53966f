//! The JSON answer, with what only the command knows.

use std::sync::LazyLock;

use gm_core::{Model, Network};
use gm_solve::Answer;
use gm_solve::json::{self, Assignment, Marginals};
use serde::{Serialize, Serializer};

use crate::inputs::Inputs;

#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(flatten)]
    answer: json::Report<Assignment<'a>, Marginals<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Files<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dialect: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    provisional: bool,
}

impl<'a> Report<'a> {
    /// There are no inputs if the time ran out while reading them.
    pub fn new(answer: &'a Answer, inputs: Option<&'a Inputs>) -> Self {
        static UNREAD: LazyLock<Network> = LazyLock::new(|| Model::default().into());
        Self {
            answer: answer.json(inputs.map_or_else(|| &*UNREAD, |inputs| &inputs.network)),
            files: inputs.map(Files),
            dialect: inputs.and_then(|inputs| inputs.dialect).map(gm_io::Dialect::name),
            provisional: false,
        }
    }

    /// The same report without the files, which one of many lines need not repeat.
    pub fn without_files(self) -> Self {
        Self { files: None, ..self }
    }

    /// The same report, marked as one that a later line replaces.
    pub fn provisional(self) -> Self {
        Self { provisional: true, ..self.without_files() }
    }
}

/// Role to path, for each file that was read.
pub struct Files<'a>(pub &'a Inputs);

impl Serialize for Files<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let files = self.0.files.iter();
        serializer.collect_map(files.map(|(role, path)| (role, path.to_string_lossy())))
    }
}

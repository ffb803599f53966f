//! Model, evidence, query and result files, in and out.
//!
//! Every reader takes plain or gzipped files, and every error names the file, the line and the
//! cause. [`read_instance`] reads a model together with the question that lies beside it.
//!
//! ```
//! use gm_io::{Format, parse_model};
//!
//! let network = parse_model(b"MARKOV 2  2 2  1  2 0 1  4  0 3 2 1e-10000", Format::Uai)?;
//! assert!((network.model().ln_weight(&[1, 1]) + 10000.0 * 10f64.ln()).abs() < 1e-9);
//!
//! let error = parse_model(b"MARKOV 1 2 1 1 0\n2 0.5 -1", Format::Uai).unwrap_err();
//! assert_eq!(error.line(), Some(2));
//! # Ok::<(), gm_io::Error>(())
//! ```

mod cases;
mod error;
mod format;
mod instance;
mod name_map;
mod named;
mod number;
mod question;
mod result;
mod sink;
mod source;
mod uai;
mod write;

pub use cases::{Case, CaseReader, MAX_LINE_BYTES, MAX_QUOTED_BYTES, parse_cases, read_cases};
pub use error::Error;
pub use format::{Format, parse_model, read_model, read_model_as, read_model_with_names};
pub use instance::{Instance, companion, read_instance};
pub use name_map::name_map;
pub use named::MAX_NESTING;
pub use question::{
    adopt_query, parse_evidence, parse_query, read_evidence, read_order, read_query,
};
pub use result::{ResultRecord, ResultWriter, parse_result, read_result};
pub use source::{MAX_DECOMPRESSED_BYTES, MAX_FILE_BYTES};
pub use write::{write_model, write_uai};

//! `--memory`, kept by counting every allocation.
//!
//! Three lines lie under the limit. Budgets offer memory up to the lowest, so solvers size their
//! plans to what is really left. The middle one is for what nobody reserves: a thread whose
//! allocation would pass it never returns, and the watchdog ends the command without that thread.
//! The space above is kept for threads that [write](Writing), which are never held up.

mod allocator;
mod ledger;
mod system;

pub use allocator::Writing;
pub use ledger::{LEDGER, Ledger};
pub use system::limit_arenas;

//! Output that replaces a file only once it is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use crate::error::Error;

const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

/// The next content of a file. Dropping it leaves the file as it was.
#[derive(Debug)]
pub(crate) struct Draft {
    file: File,
    /// The temporary file and the one it becomes. Devices and pipes are written directly.
    rename: Option<(TempPath, PathBuf)>,
    path: PathBuf,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self, Error> {
        Self::open(path).map_err(|cause| write_error(path, cause))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if let Some(metadata) = &existing {
            // Opening also refuses a read-only file, which a rename would replace.
            let file = File::options().append(true).open(path)?;
            // `/dev/stdout` may lead to a regular file, which is the shell's and holds other output.
            let is_descriptor = DESCRIPTORS.iter().any(|prefix| path.starts_with(prefix));
            if is_descriptor || !metadata.is_file() {
                return Ok(Self { file, rename: None, path: path.to_owned() });
            }
        }
        // A link stays a link: the file behind it is replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let (file, temporary) =
            Builder::new().make_in(folder, |path| File::create_new(path))?.into_parts();
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { file, rename: Some((temporary, target)), path: path.to_owned() })
    }

    pub fn write(
        &mut self,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        let mut out = BufWriter::with_capacity(1 << 16, &self.file);
        content(&mut out).and_then(|()| out.flush()).map_err(|cause| write_error(&self.path, cause))
    }

    /// Whether the content goes to a device or a pipe.
    pub fn is_stream(&self) -> bool {
        self.rename.is_none()
    }

    /// Waits for the disk, which may only now find that it is full.
    pub fn sync(&self) -> io::Result<()> {
        if self.is_stream() { Ok(()) } else { self.file.sync_data() }
    }

    /// Puts the content in place, and returns the file, still open at its end.
    pub fn commit(self) -> Result<File, Error> {
        if let Some((temporary, target)) = self.rename {
            temporary.persist(target).map_err(|failed| write_error(&self.path, failed.error))?;
        }
        Ok(self.file)
    }
}

pub(crate) fn write_error(path: &Path, cause: io::Error) -> Error {
    Error::new(format!("cannot write: {cause}")).of_kind(cause.kind().into()).in_file(path)
}

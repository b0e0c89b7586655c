//! Complex fields in files, whatever the format.

use std::io::BufReader;
use std::path::Path;

use ndarray::{Array3, ArrayView3};

use super::atomic::Batch;
use super::record::Record;
use super::rows::Rows;
use super::text::open;
use super::{npy, npz, ohc};
use crate::values::Window;
use crate::{Complex32, Error, Field, Optics, Result, fft};

const NO_HDF5: &str = "this build has no HDF5; use .npz, or install the HDF5 library \
    (`apt install libhdf5-dev`, `brew install hdf5`) and build with `--features hdf5`";

/// A format that holds a complex field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FieldFormat {
    Npy,
    Npz,
    H5,
    Ohc,
}

impl FieldFormat {
    pub(crate) const EXTENSIONS: &str = ".npy, .npz, .h5 or .ohc";

    /// The format that a name's extension stands for.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "npy" => Some(Self::Npy),
            "npz" => Some(Self::Npz),
            "h5" | "hdf5" => Some(Self::H5),
            "ohc" => Some(Self::Ohc),
            _ => None,
        }
    }

    fn require(path: &Path) -> Result<Self> {
        let unknown = || format!("a field's name must end in {}", Self::EXTENSIONS);
        let format = Self::of(path).ok_or_else(|| Error::format(path, None, unknown()))?;
        format.check_built_in(path).map(|()| format)
    }

    /// Fails, saying how to get it, if this build lacks the format.
    pub(crate) fn check_built_in(self, path: &Path) -> Result<()> {
        if self == Self::H5 && !cfg!(feature = "hdf5") {
            return Err(Error::format(path, None, NO_HDF5));
        }
        Ok(())
    }

    /// Whether it keeps the job that made it.
    pub(crate) fn has_record(self) -> bool {
        matches!(self, Self::Npz | Self::H5)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Npy => "NumPy array",
            Self::Npz => "NumPy archive",
            Self::H5 => "HDF5",
            Self::Ohc => "Openholo OHC",
        }
    }

    pub(crate) fn write(
        self,
        batch: &mut Batch,
        path: &Path,
        field: &Field,
        record: &Record,
    ) -> Result<()> {
        check_finite(field.view()).map_err(|reason| Error::invalid("field", reason))?;
        let optics = field.optics();
        let (pitch, wavelengths) = (Some(optics.grid().pitch()), Some(optics.wavelengths().into()));
        let record =
            &Record { pitch, wavelengths, caught: Some(field.caught().into()), ..record.clone() };
        match self {
            Self::Npy => npy::write_array(batch, path, field.view()),
            Self::Npz => batch.write(path, |file| {
                npz::write(file, optics.shape(), |entry| npy::write(entry, field.view()), record)
            }),
            #[cfg(feature = "hdf5")]
            Self::H5 => batch.stage(path, |file| super::h5::write(file.path(), field, record)),
            #[cfg(not(feature = "hdf5"))]
            Self::H5 => self.check_built_in(path),
            Self::Ohc => batch.write(path, |file| ohc::write(file, field)),
        }
    }

    /// The same for values that come a row at a time, which OHC cannot take. The record has their optics, and
    /// what they have caught.
    pub(crate) fn write_rows(
        self,
        batch: &mut Batch,
        path: &Path,
        mut rows: Rows,
        record: &Record,
    ) -> Result<()> {
        let shape = [rows.channels, rows.size[1], rows.size[0]];
        match self {
            Self::Npy => batch.write(path, |file| npy::write_rows(file, &mut rows)),
            Self::Npz => batch.write(path, |file| {
                npz::write(file, shape, |entry| npy::write_rows(entry, &mut rows), record)
            }),
            #[cfg(feature = "hdf5")]
            Self::H5 => {
                batch.stage(path, |file| super::h5::write_rows(file.path(), &mut rows, record))
            }
            #[cfg(not(feature = "hdf5"))]
            Self::H5 => self.check_built_in(path),
            Self::Ohc => unreachable!("it is written whole"),
        }
    }
}

/// A field as a file holds it: its values, and its optics if the file gives them.
#[derive(Debug, Clone)]
pub struct StoredField {
    values: Array3<Complex32>,
    record: Record,
}

impl StoredField {
    pub(super) fn new(
        values: Array3<Complex32>,
        record: Record,
    ) -> std::result::Result<Self, String> {
        check_finite(values.view()).map(|()| Self { values, record })
    }

    /// A window of it.
    pub(crate) fn cropped(
        &self,
        Window { first: [col, row], size: [width, height] }: Window,
    ) -> Self {
        let values = self.values.slice(ndarray::s![.., row..row + height, col..col + width]);
        Self { values: values.to_owned(), record: self.record.clone() }
    }

    /// The values, indexed `[channel, row, col]`. All are finite.
    pub fn view(&self) -> ArrayView3<'_, Complex32> {
        self.values.view()
    }

    /// The values, without a copy, for [`Field::new`].
    pub fn into_array(self) -> Array3<Complex32> {
        self.values
    }

    /// The field with these optics, and with what the file says that it has
    /// [caught](Field::caught).
    pub fn into_field(self, optics: &Optics) -> Result<Field> {
        let mut field = Field::new(optics, self.values)?;
        self.record.caught.iter().try_for_each(|shares| field.set_caught(shares))?;
        Ok(field)
    }

    /// What the field has [caught](Field::caught), if the file says.
    pub fn caught(&self) -> Option<&[f64]> {
        self.record.caught.as_deref()
    }

    /// The grid and the wavelengths, if the file gives both. A `.npy` file never does.
    pub fn optics(&self) -> Option<Optics> {
        self.record.optics(self.values.dim())
    }

    /// The field whose spectrum these values are, as in Openholo's files of depth maps and meshes.
    ///
    /// The spectrum is the unscaled DFT, with both frequency zero and the field's origin at row
    /// ⌊H/2⌋, column ⌊W/2⌋.
    pub fn inverse_transformed(self) -> Result<Self> {
        let (channels, height, width) = self.values.dim();
        let spectrum = rolled(self.values, [height / 2, width / 2]).into_iter().collect();
        let scale = 1.0 / (width * height) as f64;
        let field = fft::on_host(spectrum, [width, height], fft::Direction::Adjoint, scale)?;
        let field = Array3::from_shape_vec((channels, height, width), field);
        let back = [height, width].map(|side| side.div_ceil(2));
        let values = rolled(field.expect("one value a sample"), back);
        check_finite(values.view()).map_err(|reason| Error::invalid("field", reason))?;
        Ok(Self { values, record: self.record })
    }

    pub(crate) fn record(&self) -> &Record {
        &self.record
    }
}

/// Reads a `.npy`, `.npz` or `.h5` file of complex64 or complex128 values, indexed
/// `[channel, row, col]` or `[row, col]`, or an uncompressed `.ohc` file.
pub fn read_field(path: impl AsRef<Path>) -> Result<StoredField> {
    let path = path.as_ref();
    let format = FieldFormat::require(path)?;
    let (file, length) = open(path)?;
    let file = BufReader::new(file);
    let read = match format {
        FieldFormat::Npy => npy::Reader::new(file, length)
            .and_then(npy::Reader::field)
            .map(|values| (values, Record::default())),
        FieldFormat::Npz => npz::read(file, length),
        #[cfg(feature = "hdf5")]
        FieldFormat::H5 => super::h5::read(path, length),
        #[cfg(not(feature = "hdf5"))]
        FieldFormat::H5 => Err(NO_HDF5.into()),
        FieldFormat::Ohc => ohc::read(file, length),
    };
    let checked = read.and_then(|(values, record)| {
        record.check(values.dim().into())?;
        StoredField::new(values, record)
    });
    checked.map_err(|reason| Error::format(path, None, reason))
}

/// Writes a field atomically, as `.npy` (the bare array), or with its optics as `.npz`, `.h5` or
/// `.ohc`. Its values must be finite.
pub fn write_field(path: impl AsRef<Path>, field: &Field) -> Result<()> {
    let (path, mut batch) = (path.as_ref(), Batch::default());
    let record = Record::new(field.optics(), serde_json::Map::new());
    FieldFormat::require(path)?.write(&mut batch, path, field, &record)?;
    batch.commit()
}

/// Every plane turned cyclically, so that this row and this column come first.
fn rolled(mut values: Array3<Complex32>, [row, col]: [usize; 2]) -> Array3<Complex32> {
    let (_, height, width) = values.dim();
    for plane in values.as_slice_mut().expect("the layout is standard").chunks_mut(height * width) {
        plane.rotate_left(row * width);
        plane.chunks_mut(width).for_each(|line| line.rotate_left(col));
    }
    values
}

fn check_finite(values: ArrayView3<Complex32>) -> std::result::Result<(), String> {
    if values.iter().all(|value| value.is_finite()) {
        return Ok(());
    }
    let first = values.indexed_iter().find(|(_, value)| !value.is_finite());
    let (channel, row, col) = first.map(|(index, _)| index).unwrap_or_default();
    Err(format!(
        "the value at channel {channel}, row {row}, column {col} is not a finite complex64"
    ))
}

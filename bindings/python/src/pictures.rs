//! Pictures as arrays of height x width x 4.

use std::path::PathBuf;

use diptych::{AssetId, FileSystem, Format, Library, Picture, Pixels, Tolerance};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::calls::{Error, brief, interruptible};

/// An array's type says what it holds. 16 bits are PQ, as the renderer gives them.
#[derive(FromPyObject)]
pub enum PictureArray<'py> {
    Bytes(PyReadonlyArray3<'py, u8>),
    Pq(PyReadonlyArray3<'py, u16>),
    Floats(PyReadonlyArray3<'py, f32>),
}

impl PictureArray<'_> {
    pub fn picture(&self) -> PyResult<Picture> {
        let (shape, pixels) = match self {
            Self::Bytes(array) => (array.shape(), Pixels::Bytes(pixels_of(array.as_slice()?))),
            Self::Pq(array) => (array.shape(), Pixels::Pq(pixels_of(array.as_slice()?))),
            Self::Floats(array) => (array.shape(), Pixels::Floats(pixels_of(array.as_slice()?))),
        };
        Ok(Picture::new(size_of_image(shape)?, pixels))
    }
}

fn pixels_of<T: Copy>(values: &[T]) -> Vec<[T; 4]> {
    values.as_chunks().0.to_vec()
}

pub fn size_of_image(shape: &[usize]) -> PyResult<[u32; 2]> {
    match *shape {
        [height, width, 4] if height * width > 0 => Ok([width.try_into()?, height.try_into()?]),
        _ => Err(PyValueError::new_err(format!("an image must be height x width x 3 or 4, and not empty: {shape:?}"))),
    }
}

/// An array of height x width x channels.
pub fn image<'py, T: Element>(py: Python<'py>, size: [u32; 2], values: &[T]) -> PyResult<Bound<'py, PyAny>> {
    let [width, height] = size.map(|side| side as usize);
    Ok(PyArray1::from_slice(py, values).reshape([height, width, values.len() / (width * height)])?.into_any())
}

pub fn to_array<'py>(py: Python<'py>, picture: &Picture) -> PyResult<Bound<'py, PyAny>> {
    match picture.pixels() {
        Pixels::Bytes(bytes) => image(py, picture.size(), bytes.as_flattened()),
        Pixels::Pq(shorts) => image(py, picture.size(), shorts.as_flattened()),
        Pixels::Floats(floats) => image(py, picture.size(), floats.as_flattened()),
        _ => Err(Error::new_err("an image of 16 bits must be PQ")),
    }
}

pub fn tolerance_named(name: &str) -> PyResult<Tolerance> {
    serde_json::from_value(name.into()).map_err(|error| PyValueError::new_err(format!("tolerance: {error}")))
}

#[pyfunction]
pub fn read_picture(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    let picture = interruptible(py, || Library::new(FileSystem::default()).picture(&AssetId::new(&path)))?;
    to_array(py, &picture).map_err(|error| Error::new_err(format!("{}: {}", path.display(), error.value(py))))
}

#[pyfunction]
pub fn save(py: Python<'_>, array: PictureArray<'_>, path: PathBuf) -> PyResult<()> {
    let picture = array.picture()?;
    brief(py, || picture.save(&path))
}

#[pyfunction]
pub fn encode_png(py: Python<'_>, array: PictureArray<'_>) -> PyResult<Vec<u8>> {
    let picture = array.picture()?;
    py.detach(|| picture.encode(Format::Png)).map_err(|error| Error::new_err(error.to_string()))
}

/// The comparison, as JSON.
#[pyfunction]
pub fn compare(
    py: Python<'_>,
    expected: PictureArray<'_>,
    actual: PictureArray<'_>,
    tolerance: &str,
) -> PyResult<String> {
    let expected = expected.picture()?;
    let actual = actual.picture()?;
    let tolerance = tolerance_named(tolerance)?;
    let incomparable = |cause| diptych::Error::Usage(format!("the pictures cannot be compared: {cause}"));
    let found = brief(py, || diptych::compare(&expected, &actual, tolerance, &[]).map_err(incomparable))?;
    serde_json::to_string(&found).map_err(|error| Error::new_err(error.to_string()))
}

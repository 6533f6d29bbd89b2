//! NumPy's and MATLAB's files.

use std::fs;

use bench_core::{
    data::{Arrays, npy},
    ndarray::{Array1, Array2, ArrayD, Ix1, IxDyn, array},
};

use crate::support::{assert_fails, assert_same, damaged, python};

#[test]
fn npy_files_round_trip_and_survive_damage() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let path = folder.path().join("a.npy");
    for _ in 0..200 {
        let shape: Vec<_> = (0..rng.usize(..4)).map(|_| rng.usize(..4)).collect();
        let array = ArrayD::from_shape_simple_fn(shape, || f64::from_bits(rng.u64(..)));
        npy::write(&path, array.t()).unwrap();
        let read: ArrayD<f64> = npy::read(&path).unwrap();
        assert_eq!(read.mapv(f64::to_bits), array.t().mapv(f64::to_bits));
        let bytes = fs::read(&path).unwrap();
        assert!(npy::parse::<IxDyn>(&bytes[..rng.usize(..bytes.len())]).is_err());
        for _ in 0..20 {
            _ = npy::parse::<IxDyn>(&damaged(&bytes, &mut rng));
        }
    }
}

#[test]
fn shapes_and_precision_are_checked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.npy");
    npy::write(&path, &array![[true], [false]]).unwrap();
    assert_eq!(npy::read::<Ix1>(&path).unwrap(), array![1.0, 0.0]);
    npy::write(&path, &array![[1, 2], [3, 4]]).unwrap();
    assert_fails(npy::read::<Ix1>(&path), &["a.npy", "[2, 2]"]);
    assert_fails(Arrays::read(&path).unwrap().matrix("X"), &["no array \"X\"", "\"arr_0\""]);
    npy::write(&path, &vec![i64::MAX]).unwrap();
    assert_fails(npy::read::<Ix1>(&path), &["too large to be exact"]);
}

#[test]
#[ignore = "needs Python with NumPy"]
fn numpy_agrees_in_both_directions() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    npy::write(file("matrix.npy"), array![[1.5_f32, 2.0], [3.0, 4.0]].t()).unwrap();
    npy::write(file("labels.npy"), &[2_usize, 0][..]).unwrap();
    let types = ["<f8", ">f8", "<f4", "<f2", "<i8", ">i4", "<i2", "i1", "<u8", "<u4", ">u2", "u1"];
    python(
        &folder,
        &format!(
            "import numpy as np
m, labels = np.load('matrix.npy'), np.load('labels.npy')
assert m.dtype == 'f4' and m.tolist() == [[1.5, 3], [2, 4]]
assert labels.dtype == 'i8' and labels.tolist() == [2, 0]
for i, dtype in enumerate({types:?}):
    np.save(f'{{i}}.npy', np.array([[1, 2, 3], [4, 5, 100]], dtype, order='CF'[i % 2]))
np.save('half.npy', np.array([-2 ** -24, 65504, np.inf, np.nan], 'f2'))
np.save('text.npy', np.array(['a']))"
        ),
    );
    for index in 0..types.len() {
        let read: Array2<f64> = npy::read(file(&format!("{index}.npy"))).unwrap();
        assert_eq!(read.as_slice().unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, 100.0]);
    }
    let half: Array1<f64> = npy::read(file("half.npy")).unwrap();
    assert_same(half.to_vec(), [-1.0 / 16_777_216.0, 65504.0, f64::INFINITY, f64::NAN]);
    assert_fails(npy::read::<Ix1>(file("text.npy")), &["<U1", "astype"]);
}

#[test]
#[cfg(not(any(feature = "mat", feature = "npz")))]
fn a_missing_feature_is_named() {
    assert_fails(Arrays::parse("a", b"PK\x03\x04"), &["features = [\"npz\"]"]);
    assert_fails(Arrays::parse("a", b"MATLAB 5.0"), &["features = [\"mat\"]"]);
}

#[test]
#[cfg(all(feature = "mat", feature = "npz"))]
#[ignore = "needs Python with SciPy"]
fn archives_from_scipy_and_numpy_load_beside_what_is_not_numeric() {
    let folder = tempfile::tempdir().unwrap();
    python(
        &folder,
        "import numpy as np, scipy.io, scipy.sparse
X = np.array([[1., 0, 3], [0, 5, 6]])
both = dict(note='text', X=X, y=np.array([True, False]), z=X * 1j)
np.savez('plain.npz', **both)
np.savez_compressed('packed.npz', **both)
np.savez_compressed('bomb.npz', X=np.zeros(20_000_000))
scipy.io.savemat('bomb.mat', dict(X=np.zeros(20_000_000)), do_compression=True)
scipy.io.savemat('sparse.mat', dict(X=scipy.sparse.csc_matrix((10 ** 9, 1))))
scipy.io.savemat('plain.mat', dict(both, s={'a': 1}))
scipy.io.savemat('packed.mat', dict(both, X=scipy.sparse.csc_matrix(X)), do_compression=True)",
    );
    for name in ["plain.npz", "packed.npz", "plain.mat", "packed.mat"] {
        let arrays = Arrays::read(folder.path().join(name)).unwrap();
        assert_eq!(arrays.matrix("X").unwrap(), array![[1.0, 0.0, 3.0], [0.0, 5.0, 6.0]]);
        assert_eq!(arrays.vector("y").unwrap(), array![1.0, 0.0]);
        assert_fails(arrays.vector("note"), &[name, "\"note\""]);
        assert_fails(arrays.matrix("z"), &[name, "\"z\""]);
    }
    for name in ["bomb.npz", "bomb.mat", "sparse.mat"] {
        let matrix = Arrays::read(folder.path().join(name)).and_then(|arrays| arrays.matrix("X"));
        assert_fails(matrix.map(drop), &["limit of 250 times"]);
    }
}

#[test]
#[cfg(feature = "mat")]
fn mat_files_of_either_byte_order_round_trip_and_survive_damage() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let (big_endian, rows, columns) = (rng.bool(), rng.u32(..5), rng.u32(..5));
        let word = |word: u32| if big_endian { word.to_be_bytes() } else { word.to_le_bytes() };
        let element = |kind, data: &[u8]| {
            let padding = &[0; 8][..data.len().next_multiple_of(8) - data.len()];
            [&word(kind), &word(data.len() as u32), data, padding].concat()
        };
        let matrix = Array2::from_shape_simple_fn((rows as _, columns as _), || rng.u32(..));
        let parts = [
            element(6, &[word(6), word(0)].concat()),
            element(5, &[word(rows), word(columns)].concat()),
            [word(1 << 16 | 1), *b"X\0\0\0"].concat(),
            element(6, &matrix.t().iter().flat_map(|&value| word(value)).collect::<Vec<_>>()),
        ];
        let version = if big_endian { "\x01\0MI" } else { "\0\x01IM" };
        let header = format!("{:124}{version}", "MATLAB 5.0 MAT-file");
        let file = [header.into_bytes(), element(14, &parts.concat())].concat();
        assert_eq!(Arrays::parse("a", &file).unwrap().matrix("X").unwrap(), matrix.mapv(f64::from));
        assert!(Arrays::parse("a", &file[..rng.usize(129..file.len())]).is_err());
        for _ in 0..20 {
            _ = Arrays::parse("a", &[&file[..128], &damaged(&file[128..], &mut rng)].concat());
        }
    }
    let hdf5 = format!("{:124}\0\x02IM", "MATLAB 7.3 MAT-file");
    assert_fails(Arrays::parse("a", hdf5.as_bytes()), &["save -v7"]);
}

//! Openholo's OHC files, in every layout.

use std::f64::consts::{PI, TAU};

use holo_gen::io;
use holo_gen::ndarray::Array3;
use num_complex::Complex64;

use crate::{Bench, SMALL};

/// `[channel, row, col]`.
const SHAPE: [usize; 3] = [2, 3, 5];
const PITCH: [f64; 2] = [8e-6, 6.4e-6];
const WAVELENGTHS: [f64; 2] = [638e-9, 450e-9];

/// The header's codes.
#[derive(Debug, Clone, Copy)]
struct Layout {
    units: [u8; 2],
    order: u8,
    sample: u8,
    parts: u8,
    coded: u8,
}

const USUAL: Layout = Layout { units: [1, 1], order: 2, sample: 10, parts: 2, coded: 0 };

impl Layout {
    fn lengths(self) -> [[f64; 2]; 2] {
        let [pitch, wavelength] = self.units.map(|it| [1.0, 1e2, 1e3, 1e6, 1e9][it as usize - 1]);
        [PITCH.map(|p| p * pitch), WAVELENGTHS.map(|w| w * wavelength)]
    }

    fn codes(self) -> [u8; 7] {
        [2, self.order, self.units[1], self.sample, 1, self.parts, self.coded]
    }

    fn sample_bytes(self) -> usize {
        [1, 2, 4, 8, 1, 2, 4, 8, 4, 8][usize::from(self.sample) - 1]
    }

    /// The lowest and the highest value to store.
    fn range(self) -> [i128; 2] {
        let count = 1 << (8 * self.sample_bytes());
        match self.sample {
            1..=4 => [-count / 2, count / 2 - 1],
            5..=8 => [0, count - 1],
            _ => [-3, 3],
        }
    }

    fn binary(self, numbers: &[f64]) -> Vec<u8> {
        let [pitch, wavelengths] = self.lengths();
        let data = (numbers.len() * self.sample_bytes()) as u64;
        let mut file = [&b"OH"[..], &(105 + data).to_le_bytes(), &[3, 0]].concat();
        file.extend([0u32, 0, 105, 81, 5, 3].map(u32::to_le_bytes).concat());
        file.extend(pitch.map(f64::to_le_bytes).concat());
        file.extend([self.units[0], 2, 0, 0, 0]);
        file.extend(self.codes());
        file.extend([-1.0, if self.coded == 1 { 0.5 } else { 1.0 }].map(f64::to_le_bytes).concat());
        file.extend(data.to_le_bytes());
        file.push(0);
        file.extend(wavelengths.map(f64::to_le_bytes).concat());
        for &number in numbers {
            match self.sample {
                9 => file.extend((number as f32).to_le_bytes()),
                10 => file.extend(number.to_le_bytes()),
                _ => file.extend(&(number as i128).to_le_bytes()[..self.sample_bytes()]),
            }
        }
        file
    }

    /// Version 0.2, whose own sizes mean nothing.
    fn text(self, numbers: &[f64], end: &str) -> String {
        let [[px, py], [red, blue]] = self.lengths();
        let codes = self.codes().map(|code| code.to_string()).join("\n");
        let header = format!(
            "OH\n608\n\0\n\x02\n0\n0\n128\n96\n5\n3\n{px}\n{py}\n{}\n2\n{codes}\n-1\n0.5\n480\n255\n\
             {red}\n{blue}\n",
            self.units[0]
        );
        numbers.iter().fold(header.replace('\n', end), |text, number| text + &format!("{number} "))
    }

    fn value(self, numbers: &[f64], (channel, row, col): (usize, usize, usize)) -> Complex64 {
        let pixel = row * 5 + col;
        let first = if self.order == 1 { 2 * pixel + channel } else { 15 * channel + pixel };
        let [low, high] = self.range().map(|end| end as f64);
        let phase = |number: f64| match self.coded == 1 && self.sample < 9 {
            true => PI * (1.5 * (number - low) / (high - low) - 1.0),
            false => number,
        };
        match self.parts {
            1 => Complex64::from_polar(numbers[first], phase(numbers[30 + first])),
            2 => Complex64::new(numbers[first], numbers[30 + first]),
            3 => numbers[first].into(),
            _ => Complex64::cis(phase(numbers[first])),
        }
    }
}

#[test]
fn every_layout_is_read_with_its_units() {
    let (bench, mut random) = (Bench::new(), fastrand::Rng::with_seed(6));
    for case in 0..160 {
        let (sample, parts) = (1 + case % 10, 1 + case / 10 % 4);
        let (order, coded) = (1 + case / 40 % 2, case / 80);
        let layout =
            Layout { units: [0; 2].map(|_| random.u8(1..=5)), order, sample, parts, coded };
        let [low, high] = layout.range();
        let numbers: Vec<_> =
            (0..if parts < 3 { 60 } else { 30 }).map(|_| random.i128(low..=high) as f64).collect();
        let text = layout.text(&numbers, ["\r\n", "\n"][usize::from(coded)]);
        for file in [layout.binary(&numbers), text.into_bytes()] {
            bench.write("a.OHC", file);
            let stored = io::read_field(bench.path("a.OHC")).unwrap();
            let optics = stored.optics().unwrap();
            assert_eq!(optics.shape(), SHAPE);
            let lengths = [&optics.grid().pitch()[..], optics.wavelengths()].concat();
            for (read, true_length) in lengths.iter().zip([PITCH, WAVELENGTHS].concat()) {
                assert!((read / true_length - 1.0).abs() < 1e-15, "{layout:?}");
            }
            for (index, z) in stored.view().indexed_iter() {
                let expected = layout.value(&numbers, index);
                let error = (Complex64::new(z.re.into(), z.im.into()) - expected).norm();
                assert!(error <= 2e-7 * expected.norm(), "{layout:?}: {z} for {expected}");
            }
        }
    }
}

#[test]
fn a_field_is_written_as_openholo_writes_it_and_every_command_reads_it() {
    let bench = Bench::new();
    let file = USUAL.binary(&(0..60).map(f64::from).collect::<Vec<_>>());
    bench.write("in.ohc", &file);
    bench.run("encode in.ohc --device cpu -o out.ohc");
    assert_eq!(bench.read("out.ohc"), file);
    assert_eq!(bench.json("info in.ohc")["pitch"], serde_json::json!(PITCH));

    bench.run(&format!("{SMALL} -o a.ohc -o a.npz"));
    for name in ["a.ohc", "a.npz"] {
        bench.run(&format!("propagate {name} --distance 5mm --device cpu -o {name}.npy"));
        bench.run(&format!("reconstruct {name} --z 5mm --device cpu -o {name}.png"));
    }
    assert_eq!(bench.read("a.ohc.npy"), bench.read("a.npz.npy"));
    assert_eq!(bench.read("a.ohc.png"), bench.read("a.npz.png"));
    bench.fails("reconstruct a.ohc", 2, "give --z");
}

#[test]
fn a_spectrum_becomes_its_field() {
    let (bench, mut random) = (Bench::new(), fastrand::Rng::with_seed(7));
    let numbers: Vec<_> = (0..60).map(|_| random.f64() - 0.5).collect();
    bench.write("g.ohc", USUAL.binary(&numbers));
    bench.run("encode g.ohc --spectrum --device cpu -o a.npz");
    let spectrum = Array3::from_shape_fn(SHAPE, |index| USUAL.value(&numbers, index));
    for ((channel, row, col), z) in bench.field("a.npz").indexed_iter() {
        let mut sum = Complex64::ZERO;
        for ((_, v, u), g) in spectrum.indexed_iter().filter(|((c, ..), _)| *c == channel) {
            let down = (v as f64 - 1.0) * (row as f64 - 1.0) / 3.0;
            let across = (u as f64 - 2.0) * (col as f64 - 2.0) / 5.0;
            sum += g * Complex64::cis(TAU * (down + across)) / 15.0;
        }
        assert!((Complex64::new(z.re.into(), z.im.into()) - sum).norm() < 1e-6);
    }
    for (command, far) in [("propagate", "--distance"), ("reconstruct", "--z")] {
        bench.run(&format!("{command} g.ohc --spectrum {far} 1mm --device cpu -o b.npy"));
        bench.run(&format!("{command} a.npz {far} 1mm --device cpu -o c.npy"));
        assert_eq!(bench.read("b.npy"), bench.read("c.npy"));
    }
    bench.run(&format!("{SMALL} -o a.png"));
    bench.fails("reconstruct a.png --spectrum", 2, "--spectrum: only a field");
}

#[test]
fn short_files_and_false_headers_are_refused() {
    let (bench, numbers) = (Bench::new(), [1.0; 60]);
    let refusal = |file: &[u8]| {
        bench.write("a.ohc", file);
        io::read_field(bench.path("a.ohc")).unwrap_err().to_string()
    };
    let (file, text) = (USUAL.binary(&numbers), USUAL.text(&numbers, "\r\n").replace("255", "0"));
    for whole in [&file[..], text.trim_end().as_bytes()] {
        for reason in (3..whole.len()).map(|end| refusal(&whole[..end])) {
            assert!(reason.contains("cut short") || reason.contains("`-` is not a"), "{reason}");
        }
        assert!(refusal(&[whole, b" 1"].concat()).contains("more follows"));
    }
    let lies: [(usize, &[u8], &str); 15] = [
        (0, b"HO", "not an OHC file"),
        (2, &[255; 8], "file's size"),
        (20, &[97], "offset as 97"),
        (24, &[0], "header's size"),
        (28, &[255; 8], "claims 4294967295x4294967295x2"),
        (28, &[0, 64, 0, 0, 0, 64], "16384x16384x2 samples need 8589934697 bytes"),
        (28, &[4], "file's size"),
        (36, &[0; 8], "pitch"),
        (52, &[0], "pitch unit is 0"),
        (53, &[255; 4], "1 to 64 channels"),
        (60, &[11], "compressed"),
        (61, &[2], "links to other files"),
        (62, &[5], "parts is 5"),
        (80, &[1], "data's size"),
        (105, &f64::NAN.to_le_bytes(), "row 0, column 0"),
    ];
    for (at, bytes, expected) in lies {
        let mut file = file.clone();
        file[at..at + bytes.len()].copy_from_slice(bytes);
        assert!(refusal(&file).contains(expected), "{at}: {}", refusal(&file));
    }
    let large = text.replace("\n5\r\n3\r", "\n16384\r\n16384\r");
    assert!(refusal(large.as_bytes()).contains("header is false"));
    assert!(refusal(text.replacen("1 ", "x ", 1).as_bytes()).contains("value 1 of 60: `x`"));
}

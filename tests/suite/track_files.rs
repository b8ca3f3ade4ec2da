//! Reading flight logs, however they were saved.

use std::fmt::Write;

use phalanx::glam::{DAffine3, DQuat, DVec3};
use phalanx::tracks::{self, Angles, Log, Reader};
use tempfile::TempDir;

use crate::files::write;

pub fn read_with(reader: Reader, bytes: impl AsRef<[u8]>) -> Result<Log, tracks::Error> {
    reader.read(write(&TempDir::new().unwrap(), "flight.csv", bytes))
}

pub fn read(bytes: impl AsRef<[u8]>) -> Log {
    read_with(Reader::default(), bytes).unwrap()
}

const CLEAN: &str = "time,id,x,y,z,roll,pitch,yaw
0,a2,1234.5,-2,30,0,0,0
0,a10,0,0.25,0,0,0,0
0.3,a2,1240,2,30,0,0,1.5707963
1.5,a10,6,0.25,3,0,0,0
";

fn collect_content(log: &Log) -> (Vec<&str>, Vec<Option<DAffine3>>) {
    let poses = (0..log.ids().len()).flat_map(|agent| [0.0, 0.1, 0.3, 0.4, 1.5].map(|time| log.world(agent, time)));
    (log.ids().collect(), poses.collect())
}

#[test]
fn a_log_parses_identically_in_any_dialect() {
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    let each_line = |edit: fn(&str) -> String| CLEAN.lines().map(|line| edit(line) + "\n").collect::<String>();
    let timed = |title: &str, times: [&str; 3]| {
        let text = CLEAN.replace("\n0,", &format!("\n{},", times[0])).replace("\n0.3,", &format!("\n{},", times[1]));
        text.replace("\n1.5,", &format!("\n{},", times[2])).replace("time", title)
    };
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        european.clone(),
        european.replace(';', "\t"),
        european.replace("1234,5", "1.234,5").replace("1240", "1\u{a0}240").replace('-', "\u{2212}"),
        CLEAN.replace("1234.5", "\"1,234.5\"").replace("30", "+3e1"),
        each_line(|line| format!("\"{}\"", line.replace(',', "\",\"").replace('.', ","))),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        format!("{}\n{rows}", header.to_uppercase()),
        each_line(|line| line.rsplit(',').collect::<Vec<_>>().join(",")),
        format!("sep=,\nFlight 7; time, x and y in SI,,\n\n# {CLEAN}"),
        CLEAN.replace('\n', "\n\n,,,\n \n# pause\n"),
        format!("{CLEAN}{CLEAN}"),
        each_line(|line| format!("\"a, \"\"b\"\"\nc\",{line},x_speed,")),
        rows.lines().rev().fold(header.into(), |all: String, row| all + "\n" + row),
        timed("Time [ms]", ["0", "300", "1500"]).replace("x,y,z", "X (m),pos_y,z_m"),
        CLEAN.replace("roll,pitch,yaw", "Roll [°],pitch_deg,yaw (deg)").replace("1.5707963", "90"),
        timed("Timestamp", ["2027-01-31T23:59:59Z", "2027-02-01T00:59:59.3+01:00", "2027-02-01T00:00:00.500Z"]),
        timed("time", ["2027-01-31 12:00:00", "2027-01-31 12:00:00.3", "2027-01-31 12:00:01.5"]),
        timed(
            "temp,date,Time (hh:mm:ss)",
            ["25,2027-01-31,9:00:00", "24,2027-01-31,9:00:00.3", "23,2027-01-31,9:00:01.5"],
        ),
        timed("T,timestamp", ["25,0", "24,0.3", "23,1.5"]).replace("x,y,z", "x (east),y,z [m AGL]"),
        format!("# time, id, x, y, z, roll, pitch, yaw\n{header}\n#0,a2,9,9,9,0,0,0\n{rows}"),
        CLEAN.replace('\n', ",1,2\n").replacen("1,2", "scale_x,yaw (deg/s)", 1),
        timed("time", ["0", "300", "1500"])
            .replacen('\n', "\n[ms],n/a,m,m,m,deg,deg,deg\n", 1)
            .replace("1.5707963", "90"),
        CLEAN.replacen('\n', "\n# 5 min in the air\n", 1),
        timed("time", ["0", "300", "1500"]).replacen('\n', "\nms,,m,m,m,,,\n", 1).repeat(2),
        timed("time", ["0", "0.005", "0.025"]).replacen('\n', "\n# min,,m,m,m,,,\n", 1),
        CLEAN.replacen("x,y", "x (UTM zone 32N),y", 1).replacen('\n', "\n# UTC,,m,m,m,,,\n", 1),
        each_line(|line| format!("frame,{line}")) + "# 7,0.1,a2,999,0,0,0,0,0",
        CLEAN.replacen('\n', "\n-,,-,-,-,-,-,-\n", 1).replace("time", "time (local time)"),
        each_line(|line| format!("{},{line}", if line.starts_with("time") { "name" } else { "#1" })),
        timed("t", ["12:00:00", "12:00:00.3", "12:00:01.5"]),
        timed("time_us", ["1800000000000000", "1800000000300000", "1800000001500000"]),
    ];
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = read(CLEAN);
    let (ids, poses) = collect_content(&clean);
    assert_eq!(
        (&ids[..], poses[2].unwrap().translation, poses[3]),
        (&["a2", "a10"][..], DVec3::new(1240.0, 2.0, 30.0), None)
    );
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let text = String::from_utf8_lossy(&bytes);
        let log = read_with(Reader::default(), &bytes).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let agree =
            |(a, b): (&Option<DAffine3>, &Option<DAffine3>)| a.zip(*b).map_or(a == b, |(a, b)| a.abs_diff_eq(b, 1e-6));
        assert!(
            collect_content(&log).0 == ids
                && collect_content(&log).1.iter().zip(&poses).all(agree)
                && log.span() == clean.span(),
            "{text}"
        );
    }
}

#[test]
fn an_error_or_a_warning_names_its_line_and_column() {
    let cases: &[(&[u8], &str)] = &[
        (b"", "it is empty"),
        (b"0,a,1,2,3\n", "line 1: there is no header"),
        (b"Title\ntime;id;x;y\n", "line 2: the header has no column z"),
        (b"time,id,x,y,z\n", "line 1: there are no rows"),
        (b"time,id,x,y,z,X\n", r#"line 1, column 6 ("X"): column 3 is x too"#),
        (b"time,id,x (deg),y,z\n", "column 3 (\"x (deg)\"): its unit is none of m, cm"),
        (b"time,id,x,y,z [ft]\n", "column 3 (\"x\"): it names no unit, though z does"),
        (b"time,id,x,y,z\ns,,yd,yd,yd\n0,a,1,2,3", "column 3 (\"x [yd]\"): its unit is none of m, cm"),
        (
            b"time,id,x (m),y (m),z (m)\ns,,ft,ft,ft\n0,a,1,2,3",
            "column 3 (\"x (m)\"): the row beneath gives its unit as \"ft\"",
        ),
        (b"time (days since epoch),id,x,y,z\n", "its unit is none of s, ms"),
        (b"time,id,x (deg east),y (deg north),z\n", "its unit is none of m, cm"),
        (b"date,time,id,x,y,z\n01/02/2027,09:00:00,a,9,0,0", "(\"date\"): \"01/02/2027\" is not an ISO 8601 date"),
        (b"time,id,x,y,z,qx,qy,qz\n", "a quaternion also needs a column qw"),
        (
            b"time,id,x,y,z\r\n\r\n0,a,1,2,3\r\n\r\n1,a,1,\x1b[2J,3\r\n",
            r#"line 5, column 4 ("y"): "\u{1b}[2J" is not a number"#,
        ),
        (b"time,id,x,y,z\n0,a,1,2", r#"line 2, column 5 ("z"): it is empty"#),
        (b"time,id,x,y,z\n0,a,NaN,2,3", "is not a number"),
        (b"time,id,x,y,z\n0,a,1e300,2,3", "is too large"),
        (b"time,id,x,y,z\n0,a,1.2.3,2,3", "is not a number"),
        (b"time,id,x,y,z\n0,,1,2,3", r#"column 2 ("id"): it is empty"#),
        (b"time,id,x,y,z\n0,Zo\xeb,1,2,3", "is not UTF-8"),
        (b"time,id,x,y,z\n0,a,1,5,2,3", "line 2, column 6 (\"\"): the row has 6 cells, and the header 5"),
        (
            b"time\tid\tx\ty\tz\n0\ta\t1,250\t2\t3",
            r#"line 2, column 3 ("x"): "1,250" could have decimals or thousands"#,
        ),
        (b"time;id;x;y;z\n0,5;a;1;1.250;3", r#"column 4 ("y"): "1.250" could have"#),
        (b"time;id;x;y;z\n0;a;512.000;5.412.000;3", r#""512.000" could have"#),
        (b"time [ms];id;x;y;z\n500;a;1;2;3\n1.000;a;1;2;3", r#""1.000" could have"#),
        (b"time,id,x,y,z,note\n0,a,1,2,3,\n1,a,1,2,3,\"start\n2,a,1,2,3,\n", "line 3: a quote opens"),
        (b"id,time,drone,x,y,z\n1,0,a,1,2,3\n2,1,a,1,2,3\n3,2,a,1,2,3", "may be row numbers"),
        (b"time,id,x,y,z\n00:30,a,1,2,3", "is neither a number nor"),
        (b"time,id,x,y,z\n#DIV/0!,a,1,2,3", "is neither a number nor"),
        (b"time,id,x,y,z\n01/02/2027,a,1,2,3", "is neither a number nor an ISO 8601 time"),
        (
            b"time,id,x,y,z\n2027-01-01T10:00Z,a,1,2,3\n2027-01-01T11:00,a,1,2,3",
            "line 3, column 1 (\"time\"): it is a date with no time zone, but line 2",
        ),
        (b"time,id,x,y,z\n23:00:00,a,1,2,3\n01:00:00,a,1,2,3", "past midnight"),
        (b"time,id,x,y,z\n-1e308,a,1,2,3\n1e308,a,1,2,3", "too large to be seconds"),
        (b"time,id,x,y,z\n1800000000000,a,1,2,3", "too large to be seconds"),
        (
            b"time,id,x,y,z\n0,a,1,2,3\n1,a,1,2,3\n0,a,9,2,3",
            "line 4, column 1 (\"time\"): line 2 has other values for \"a\"",
        ),
        (b"time,id,x,y,z,yaw\n0,a,1,2,3,90", r#"line 2, column 6 ("yaw"): "90" is more than a full turn in radians"#),
        (b"time,id,x,y,z,qx,qy,qz,qw\n0,a,1,2,3,0,0,0,0", "leaves the quaternion zero"),
        (b"time,id,x,y,z,qx,qy,qz,qw\n0,a,1,2,3,0,,0,1", r#"column 7 ("qy"): it is empty"#),
        (b"time,id,x,y,z,colour\n0,a,1,2,3,reddish", "is not a colour"),
        (b"time,id,x,y,z,parent\n0,a,1,2,3,b", r#"line 2, column 6 ("parent"): no row has the id "b""#),
        (
            b"time,id,x,y,z,parent\n0,a,1,2,3,\n0,b,1,2,3,a\n1,a,1,2,3,b",
            "line 4, column 6 (\"parent\"): the parents of \"a\" form a cycle",
        ),
    ];
    for &(bytes, cause) in cases {
        let message = read_with(Reader::default(), bytes).unwrap_err().to_string();
        assert!(message.contains("flight.csv") && message.contains(cause), "{message}");
    }
    assert_eq!(read(b"Time [\xb5s],id,x,y,z,yaw\xb0\n5e5,a,0,0,0,90").span(), 0.5..=0.5);
    let turned = read_with(Reader::default().angles(Angles::Degrees), "time,id,x,y,z,yaw\n0,a,0,0,0,90").unwrap();
    assert!(
        turned
            .world(0, 0.0)
            .unwrap()
            .abs_diff_eq(DAffine3::from_quat(DQuat::from_rotation_z(90_f64.to_radians())), 1e-6)
    );
}

#[test]
fn a_long_file_is_split_only_between_rows_and_keeps_its_line_numbers() {
    let (mut text, mut rows) = (String::from("note,time,id,x,y,z\r\n"), Vec::from_iter(0..30_000));
    fastrand::Rng::with_seed(3).shuffle(&mut rows);
    for row in rows {
        let note = ["\"two\r\n0,lines,\"\"of\"\",0,text\"", "a 5\" gap"][row % 2];
        writeln!(text, "{note},{},{},{row},0,0\r", row / 100, row % 100).unwrap();
    }
    let (path, mut shares) = (TempDir::new().unwrap(), Vec::new());
    let log = Reader::default().read_with_progress(write(&path, "a.csv", &text), |share| shares.push(share)).unwrap();
    assert!(shares.len() > 2 && shares.is_sorted() && shares.last() == Some(&1.0), "{shares:?}");
    assert_eq!((log.row_count(), log.ids().len(), log.ignored_columns()), (30_000, 100, &["note".into()][..]));
    assert!((0..30_000).all(|row| log.world(row % 100, (row / 100) as f64).unwrap().translation.x == row as f64));

    let error = read_with(Reader::default(), format!("{text},0,0,0,oops,0")).unwrap_err();
    assert_eq!((error.line(), error.column()), (Some(45_002), Some(5)));
    let unclosed = read_with(Reader::default(), format!("time,id,x,y,z\n0,\"a{}", ",0\n".repeat(200_000))).unwrap_err();
    assert!(unclosed.to_string().contains("line 2: a quote opens"), "{unclosed}");
}

#[test]
fn no_parent_chain_exceeds_the_limit_even_when_two_are_joined() {
    // Two chains, of which the second's root goes under the first's end at 1 s.
    let joined = |agents: usize, more: &str| {
        let row = |id: usize| {
            format!("0,a{id},0,0,0,{}\n", if id.is_multiple_of(600) { String::new() } else { format!("a{}", id - 1) })
        };
        let rows: String = (0..agents).map(row).collect();
        read_with(Reader::default(), format!("time,id,x,y,z,parent\n{rows}1,a600,0,0,0,a599\n{more}"))
    };
    assert_eq!(joined(tracks::MAX_DEPTH + 1, "").unwrap().parent(600, 1.0), Some(599));
    let message = joined(tracks::MAX_DEPTH + 2, "").unwrap_err().to_string();
    assert!(message.contains("line 1004") && message.contains("limit of 1000 parents"), "{message}");
    assert_eq!(joined(tracks::MAX_DEPTH + 2, "0.5,a1001,0,0,0,a0").unwrap().parent(1001, 0.5), Some(0));
}

#[test]
fn a_row_may_have_any_number_of_columns_within_its_limit() {
    let wide = |columns: usize| format!("time,id,x,y,z{}\n0,a,1,2,3\n", ",n".repeat(columns));
    assert_eq!(read(wide(20_000)).ignored_columns().len(), 20_000);
    let cases = [
        (wide(300_000), "line 1: the header does not end within the limit of 512 KiB"),
        (wide(0) + &"9".repeat(600_000), "line 3: the row is longer than the limit of 512 KiB"),
        // The widest row must not be read again for each one beneath it.
        (",".repeat(100_000) + &"\nnote".repeat(1000), "there is no header"),
    ];
    for (text, cause) in cases {
        let message = read_with(Reader::default(), text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

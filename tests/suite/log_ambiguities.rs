//! Logs that could be misread: each gives the right value, or an error that names the line.

use std::fmt::Write;

use phalanx::glam::{DQuat, DVec3};
use phalanx::tracks::{Log, Reader, Up};

use crate::track_files::{read, read_with};

/// 2027-01-31T00:00:00Z
const MIDNIGHT: f64 = 1_801_353_600.0;
const HOUR: f64 = 3600.0;

#[track_caller]
fn assert_rejected(text: &str, line: u32, cause: &str) {
    let error = read_with(Reader::default(), text).expect_err(text);
    assert!(error.line() == Some(line) && error.to_string().contains(cause), "{error}\n{text}");
}

fn get_position(log: &Log, time: f64) -> [f64; 3] {
    log.world(0, time).unwrap().translation.into()
}

/// One agent whose x is the row index. `titles` and each of `rows` are the cells before the id.
fn format_timed_log(titles: &str, rows: &[&str]) -> String {
    let rows = rows.iter().enumerate().map(|(index, cells)| format!("{cells},a,{index},0,0\n"));
    format!("{titles},id,x,y,z\n{}", String::from_iter(rows))
}

#[test]
fn dates_offsets_and_time_zones_give_the_instant() {
    // The last two values are the start after `MIDNIGHT`, and the duration.
    let cases = [
        ("date,time", ["2027-01-31,86390", "2027-02-01,10"], 86_390.0, 20.0),
        ("date,time (UTC+1)", ["2027-01-31,86390", "2027-02-01,10"], 86_390.0 - HOUR, 20.0),
        ("date,time (ms)", ["2027-02-01,500", "2027-01-31,86399000"], 86_399.0, 1.5),
        ("date,time", ["2027-01-31,0", "2027-02-01 00:00:00,0"], 0.0, 24.0 * HOUR),
        ("date,time", ["2027-01-31,1801439999", "2027-02-01,1801440009"], 86_399.0, 10.0),
        ("date,time", ["2027-01-31,12:00:00+01:00", "2027-01-31,11:00:10Z"], 11.0 * HOUR, 10.0),
        ("date,time", ["2027-01-31T00:00-02:00,1:00:00", "2027-01-31,03:00:10 UTC"], 3.0 * HOUR, 10.0),
        ("date,time", ["2027-01-31 12:00:00,12:00:00.0", "2027-01-31 12:00:10,12:00:10.5"], 12.0 * HOUR, 10.5),
        ("time", ["2027-01-31T12:00[Europe/Berlin]", "2027-01-31 06:00:10 America/New_York"], 11.0 * HOUR, 10.0),
        ("time", ["2027-01-31 12:00:00 +0100", "20270131T110010Z"], 11.0 * HOUR, 10.0),
        ("time (UTC+1)", ["2027-01-31 12:00:00", "2027-01-31 12:00:10"], 11.0 * HOUR, 10.0),
        ("time,tz", ["2027-01-31 12:00:00,Europe/Berlin", "2027-01-31 16:30:10,+05:30"], 11.0 * HOUR, 10.0),
        ("time,tz", ["2027-01-31 12:00:00,CET", "2027-01-31 12:00:10,CET"], 12.0 * HOUR, 10.0),
        ("date,time (hhmmss)", ["20270131,235959.5", "20270201,10"], 86_399.5, 10.5),
        ("date,time", ["2027-01-31,115959Z", "2027-01-31,130000+0100"], 12.0 * HOUR - 1.0, 1.0),
        ("time", ["2027-01-31T00:00:59.5", "2027-01-31T00:00:60.0"], 59.5, 0.5),
        // Berlin's clocks skip the hour between these two.
        (
            "time",
            ["2027-03-28T01:59:59[Europe/Berlin]", "2027-03-28T03:00:01[Europe/Berlin]"],
            1345.0 * HOUR - 1.0,
            2.0,
        ),
    ];
    for (titles, rows, start, duration) in cases {
        let log = read(format_timed_log(titles, &rows));
        assert_eq!((log.epoch(), log.span()), (Some(MIDNIGHT + start), 0.0..=duration), "{titles} {rows:?}");
    }
}

#[test]
fn times_without_an_instant_keep_their_intervals() {
    let cases = [
        ("time", ["12:00:00+01:00", "11:00:10Z"], 0.0..=10.0),
        ("time (UTC hhmmss)", ["95959", "100001"], 0.0..=2.0),
        ("time (s)", ["115959", "120000"], 115_959.0..=120_000.0),
        ("time", ["43200", "43500"], 43_200.0..=43_500.0),
        ("date,time", ["31/01/2027,5", "31/01/2027,9"], 5.0..=9.0),
        ("date,time", ["2027-01-31,100", "2027-02-01,100.5"], 100.0..=100.5),
        ("date,time", ["2027-01-31,0", "2027-02-01,90000"], 0.0..=90_000.0),
        ("date,time", ["2027-01-31T23:59:50,0", "2027-02-01T00:00:10,20"], 0.0..=20.0),
    ];
    for (titles, rows, span) in cases {
        let log = read(format_timed_log(titles, &rows));
        assert_eq!((log.epoch(), log.span()), (None, span), "{titles} {rows:?}");
    }
}

#[test]
fn ambiguous_times_are_rejected() {
    let cases = [
        ("date,time", ["2027-01-31,36000", "2027-02-01,39600"], 3, "may or may not count from midnight"),
        ("date,time", ["2027-01-31,90000", "2027-02-01,10"], 3, "may or may not count from midnight"),
        ("date,time", ["31/01/2027,86390", "01/02/2027,10"], 2, "is not an ISO 8601 date"),
        ("date,time", ["2027-01-31 12:00,00:00:05", "2027-01-31 12:00,00:00:06"], 2, "has a time of day that differs"),
        ("time", ["115959", "120000"], 2, "could be seconds or hhmmss"),
        ("time", ["093030", "093100"], 2, "could be seconds or hhmmss"),
        ("time", ["95959.5", "100000"], 2, "could be seconds or hhmmss"),
        ("time (hh:mm:ss)", ["0.5", "0.6"], 2, "as the column title requires"),
        ("time (hhmmss)", ["12010112", "12010113"], 2, "as the column title requires"),
        ("time (100 ns)", ["0", "1"], 1, "its unit is none of"),
        ("time", ["12:00:00", "12:00:10+01:00"], 3, "but line 2 has a time with no date"),
        ("time", ["12:00:00[Europe/Berlin]", "12:00:01[Europe/Berlin]"], 2, "together with a date"),
        ("time", ["2027-01-31T12:00Z", "2027-01-31T12:00[Mars/Olympus]"], 3, "unknown time zone"),
        ("time", ["2027-01-31T12:00Z", "2027-01-31 12:00 CST"], 3, "unknown time zone"),
        ("time", ["2027-10-31T00:00Z", "2027-10-31T02:30[Europe/Berlin]"], 3, "repeated by a clock change"),
        ("time,tz", ["2027-01-31 12:00,CET", "2027-01-31 12:01,EST"], 3, "differs from that of line 2"),
    ];
    for (titles, rows, line, cause) in cases {
        assert_rejected(&format_timed_log(titles, &rows), line, cause);
    }
}

#[test]
fn dates_and_warnings_are_merged_across_blocks() {
    let mut text = String::from("date,time,id,x,y,z\n");
    for index in 0..80_000 {
        let time = 40_000 + index;
        let date = ["2027-01-31", "2027-02-01"][time / 86_400];
        let z = if index % 20_000 == 7 { "nan" } else { "0" };
        writeln!(text, "{date},{},a,{index},0,{z}", time % 86_400).unwrap();
    }
    let log = read(text);
    assert!((0..80_000).map(f64::from).all(|time| get_position(&log, time)[0] == time));
    assert_eq!(log.warnings(), ["skipped 4 rows with a blank or NaN `x`, `y` or `z` (lines 9, 20009, 40009, ...)"]);
}

#[test]
fn dropouts_are_skipped_and_interpolated() {
    let log = read("time,id,x,y,z\n0,a,0,0,1\n1,a,nan,nan,nan\n2,a,,,\n3,a,3,0,1\n");
    assert_eq!((log.row_count(), log.skipped_row_count()), (2, 2));
    assert_eq!(get_position(&log, 1.5), [1.5, 0.0, 1.0]);
    assert_eq!(log.warnings(), ["skipped 2 rows with a blank or NaN `x`, `y` or `z` (lines 3, 4)"]);
    assert_rejected("time,id,x,y,z\n0,a,0,0,1\n1,a,nan,oops,0\n", 3, "\"oops\" is not a number");
    assert_rejected("time,id,x,y,z\n0,a,0,0,\n1,a,1,0,\n", 2, "no other row has a position");
}

#[test]
fn hash_in_an_ignored_first_cell_is_data() {
    let log = read("run,time,id,x,y,z\n1,0,a,0,0,0\n1,2,a,2,0,0\n#2,0,b,5,0,0\n#2,2,b,7,0,0\n");
    assert_eq!((log.row_count(), log.ids().len(), log.skipped_row_count()), (4, 2, 0));
    assert!(matches!(log.warnings(), [warning] if warning.ends_with("after the `#` (lines 4, 5)")));
}

#[test]
fn each_skipped_row_is_counted() {
    let cases = [
        ("time,id,x,y,z\n#0,a,9,9,9\n# 5 min\n1,a,0,0,0\n", "commented out with `#` (line 2)"),
        ("run,time,id,x,y,z\n# 1,0,a,9,9,9\n1,1,a,0,0,0\n", "commented out with `#` (line 2)"),
        ("id,time,x,y,z\n#1,0,9,9,\n# a, b, c, d, e\n#1,1,0,0,0\n", "with a blank or NaN `x`, `y` or `z` (line 2)"),
        ("Flight 7,,,,\n0,a,9,9,9\ntime,id,x,y,z\n1,a,0,0,0\n", "above the header (line 2)"),
        ("time,id,x,y,z,yaw\n1,a,0,0,0,1\n2,a,2,0,1", "truncated by the end of the file (line 3)"),
        ("time,id,x,y,z\r\n1,a,0,0,0\r\n2", "truncated by the end of the file (line 3)"),
        ("time,id,x,y,z\n1,a,0,0,0\n2,a,2,0,\"1", "truncated by the end of the file (line 3)"),
        ("time,id,x,y,z\n1,a,0,0,0\n\0\0\0\0", "truncated by the end of the file (line 3)"),
        ("time,id,x,y,z\n1,a,0,0,0\n2,a,2,0,-", "with a blank or NaN `x`, `y` or `z` (line 3)"),
    ];
    for (text, cause) in cases {
        let log = read(text);
        assert_eq!((log.row_count(), log.skipped_row_count(), log.span()), (1, 1, 1.0..=1.0), "{text}");
        assert_eq!(log.warnings(), [format!("skipped 1 row {cause}")]);
    }
}

#[test]
fn rows_that_may_be_damaged_are_read_with_a_warning() {
    let cases = [
        ("time,id,x,y,z\n0,a,0,0,0\n1,a,1,0,0", "with no line terminator"),
        ("time,id,x,y,z,parent\n0,a,0,0,0\n1,a,1,0,0", "with no line terminator"),
        ("time,id,x,y,z,yaw\n0,a,0,0,0,1\n1,a,1,0,0\n", "with fewer cells"),
        ("time,id,x,y,z,mode,note\n0,a,0,0,0,auto,ok\n1,a,1,0,0,au", "with fewer cells"),
        ("time,id,x,y,z,note\n0,a,0,0,0,\n1,a,1,5,0,0,\n", "with more cells"),
        ("time,id,x,y,z,color\n0,a,0,0,0,red\n1,a,1,0,0,#ff000080\n", "with a translucent `color`"),
    ];
    for (text, cause) in cases {
        let log = read(text);
        assert_eq!((log.row_count(), log.skipped_row_count()), (2, 0), "{text}");
        assert!(matches!(log.warnings(), [it] if it.contains(cause) && it.ends_with("(line 3)")), "{text}");
    }
}

#[test]
fn stray_quotes_in_rows_are_rejected() {
    let cases = [
        ("time,id,x,y,z,note\n0,a,0,0,0,ok\n1,a,1,0,0,\"low\n2,a,2,0,0,ok\n3,a,3,0,0,\"land\" now\n", 3),
        // The next two are valid CSV, with a row inside a cell.
        ("time,id,x,y,z,note\n0,a,0,0,0,ok\n1,a,1,0,0,\"\n2,a,2,0,0,\"\n", 3),
        ("note,time,id,x,y,z\n\"low,0,a,0,0,0\n5\",1,a,1,0,0\n", 2),
        ("\ntime,id,x,y,z,\"note\n0,a,0,0,0,5\"\n1,a,1,0,0,ok\n", 2),
    ];
    for (text, line) in cases {
        assert_rejected(text, line, "a quote opens in this row");
    }
}

#[test]
fn quotes_in_comments_titles_and_valid_cells_lose_no_row() {
    let texts = [
        "time,id,x,y,z\n# said,\"go\n0,a,0,0,0\n# and,stop\"\n1,a,1,0,0\n# end,\"now",
        "# said,\"go\n\"Flight 7\ntime,id,x,y,z\n0,a,0,0,0\n1,a,1,0,0\n",
        "time,id,x,y,z,note\n0,a,0,0,0,\"one\n#2 \"\"two\"\"\"\n1,a,1,0,0,\"land\" now\n",
        "time,id,\"x\n(m)\",y,z\r\n0,a,0,0,0\r\n1,a,1,0,\"0\"",
    ];
    for text in texts {
        let log = read(text);
        assert_eq!((log.row_count(), log.warnings()), (2, &[][..]), "{text}");
    }
    assert_rejected("# said,\"go\ntime,id,x,y,z\n# and,\"stop\n0,a,0,0,oops\n", 4, "is not a number");
}

#[test]
fn axis_directions_in_the_header_are_applied() {
    let cases = [
        ("x (north),y (east),z (up)", [5.0, 100.0, 2.0]),
        ("x (northing),y (easting),z (m AGL)", [5.0, 100.0, 2.0]),
        ("x (m N),y (m E),z (m D)", [5.0, 100.0, -2.0]),
        ("x [NED],y [NED],z [NED]", [5.0, 100.0, -2.0]),
        ("x (east),y (north),z (m below surface)", [100.0, 5.0, -2.0]),
        ("x (east),y (up),z (north)", [100.0, 2.0, 5.0]),
        ("x (north),y (west),z (up)", [100.0, 5.0, 2.0]),
        ("x (m UTM 32 north),y (m UTM 32 north),z", [100.0, 5.0, 2.0]),
    ];
    for (titles, expected) in cases {
        assert_eq!(get_position(&read(format!("time,id,{titles}\n0,a,100,5,2\n")), 0.0), expected, "{titles}");
    }
    let rows = "\n0,a,0,0,0\n1,a,1,0,0\n";
    let y_up = read_with(Reader::default().up(Up::Y), format!("time,id,x,y,z{rows}")).unwrap();
    assert_eq!(read(format!("time,id,x,y (up),z{rows}")).world(0, 0.5), y_up.world(0, 0.5));
}

#[test]
fn north_east_down_attitudes_and_parents_are_converted() {
    // Heading east with the nose 30 degrees up, and a child 2 m to the right.
    let [yaw, pitch] = [90.0, 30.0].map(f64::to_radians);
    let [qx, qy, qz, qw] = (DQuat::from_rotation_z(yaw) * DQuat::from_rotation_y(pitch)).to_array();
    for (titles, attitude, identity) in [
        ("yaw (deg cw),pitch (deg)", "90,30".into(), "0,0"),
        ("qx,qy,qz,qw", format!("{qx},{qy},{qz},{qw}"), "0,0,0,1"),
    ] {
        let header = format!("time,id,x (north),y (east),z (down),parent,{titles}");
        let log = read(format!("{header}\n0,a,10,0,-5,,{attitude}\n0,b,0,2,0,a,{identity}\n"));
        let child = log.world(1, 0.0).unwrap();
        assert!(child.translation.abs_diff_eq(DVec3::new(0.0, 8.0, 5.0), 1e-5), "{child}");
        assert!(child.x_axis.abs_diff_eq(DVec3::new(pitch.cos(), 0.0, 0.5), 1e-5), "{child}");
        assert!(child.y_axis.abs_diff_eq(DVec3::Y, 1e-5), "{child}");
    }
}

#[test]
fn ambiguous_axes_are_rejected() {
    let cases = [
        ("time,id,x (north),y (east),z", "missing direction"),
        ("time,id,x,y,z (m down)", "missing direction"),
        ("time,id,x (north),y (south),z (up)", "parallel"),
        ("time,id,x (north),y (east),z (up),yaw", "own axes are ambiguous"),
        ("time,id,x,y,z,yaw (deg from north)", "this convention needs axes"),
        ("time,id,x (0.1 m),y (0.1 m),z (0.1 m)", "its unit is none of"),
        ("timestamp,id,x,y,z,z_valid", "PX4"),
        ("timestamp [us],id,x,y,z,z_valid", "PX4"),
        ("TimeStamp [ms],id,POS_X,POS_Y,POS_Z,Q_W,Q_X,Q_Y,Q_Z,ImageFile", "AirSim"),
    ];
    for (header, cause) in cases {
        assert_rejected(&format!("{header}\n0,a,1,2,3\n"), 1, cause);
    }
    let px4 = read("timestamp [us],id,x (north),y (east),z (down),z_valid\n41500000,a,0,0,-1.5,1\n");
    assert_eq!(get_position(&px4, 41.5), [0.0, 0.0, 1.5]);
}

#[test]
fn changed_header_and_decimal_colors_are_rejected() {
    assert_rejected("# time,id,x,y,z\n0,a,1,2,3\n# time,id,y,x,z\n1,a,2,1,3\n", 3, "differs from the one in line 1");
    assert_rejected("time,id,x,y,z,color\n0,a,0,0,0,255\n", 2, "is not a colour");
}

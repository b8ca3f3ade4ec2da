//! Applies the axis directions that the header declares.
//!
//! Right-handed axes with Y or Z up are kept as written. Any others are converted to east, north and up.

use glam::{DMat3, DQuat, DVec3};
use rayon::prelude::*;

use super::error::{Problem, Result};
use super::header::{EULER, Header, POSITION, QUATERNION};
use super::log::{Block, NO_PARENT};
use super::titles::Field;
use crate::io::tracks::Up;

/// Programs that log north, east and down without saying so: name, time unit, and columns that together identify it.
const NED_PROGRAMS: [(&str, &str, &[&str]); 3] =
    [("PX4", "us", &["z_valid"]), ("PX4", "us", &["timestamp_sample"]), ("AirSim", "ms", &["ImageFile", "Q_W"])];

/// A half turn about X, between forward-left-up and forward-right-down body axes.
const FRD_FROM_FLU: DQuat = DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0);

#[derive(Clone, Copy)]
pub(super) struct CoordinateSystem {
    /// After the conversion.
    pub up: Up,
    /// `None` if the rows are kept as written.
    pub enu_from_file: Option<DMat3>,
}

impl CoordinateSystem {
    /// `default_up` applies unless `y` or `z` is declared to point up.
    pub fn from_header(header: &Header, default_up: Up) -> Result<Self> {
        let directions = POSITION.map(|field| header.get_annotation(field).direction);
        check_known_programs(header, directions)?;
        let up = match directions {
            [_, Some(DVec3::Z), _] => Up::Y,
            [_, _, Some(DVec3::Z)] => Up::Z,
            _ => default_up,
        };
        let system = if is_right_handed(directions, up) {
            Self { up, enu_from_file: None }
        } else {
            Self { up: Up::Z, enu_from_file: Some(build_conversion(header, directions)?) }
        };
        system.check_rotations(header)?;
        Ok(system)
    }

    /// Attitudes and parents need body axes, and the only convention for converted axes is forward-right-down.
    fn check_rotations(self, header: &Header) -> Result<()> {
        if self.enu_from_file.is_some_and(|matrix| matrix.z_axis == DVec3::NEG_Z && matrix.determinant() > 0.0) {
            return Ok(());
        }
        let fields = QUATERNION.into_iter().chain(EULER).chain([Field::Parent]);
        for field in fields.filter(|&field| header.column(field).is_some()) {
            if self.enu_from_file.is_some() {
                let cause = "the agents' own axes are ambiguous, since `x`, `y`, `z` are left-handed or `z` is not \
                    vertical; use right-handed axes with `z` up or down, or rename this column to ignore it";
                return Err(header.problem(header.line, field, cause));
            }
            if header.get_annotation(field).is_aerospace {
                let cause = "this convention needs axes titled \"x (north)\", \"y (east)\", \"z (down)\"; \
                    with an axis up, positive yaw turns left and positive pitch lowers the nose";
                return Err(header.problem(header.line, field, cause));
            }
        }
        Ok(())
    }

    /// Converts the rows to east, north and up if necessary. Returns whether their attitudes are then quaternions.
    pub fn convert(self, blocks: &mut [Block], has_quaternions: bool) -> bool {
        let Some(enu_from_file) = self.enu_from_file else { return has_quaternions };
        blocks.par_iter_mut().for_each(|block| {
            for (row, position) in block.positions.iter_mut().enumerate() {
                let has_parent = block.parents.get(row).is_some_and(|&parent| parent != NO_PARENT);
                let matrix = if has_parent { DMat3::from_quat(FRD_FROM_FLU) } else { enu_from_file };
                *position = matrix * *position;
                if let Some(attitude) = block.attitudes.get_mut(row).filter(|attitude| !attitude.is_nan()) {
                    let rotation = Up::Z.decode_attitude(attitude.as_dvec4(), has_quaternions);
                    *attitude = (DQuat::from_mat3(&matrix) * rotation * FRD_FROM_FLU).as_quat().into();
                }
            }
        });
        true
    }
}

/// Whether the declared directions fit right-handed axes with `up` vertical, at any heading.
fn is_right_handed(directions: [Option<DVec3>; 3], up: Up) -> bool {
    [DVec3::X, DVec3::Y, DVec3::NEG_X, DVec3::NEG_Y].into_iter().any(|x| {
        let axes = match up {
            Up::Z => [x, DVec3::Z.cross(x), DVec3::Z],
            Up::Y => [x, DVec3::Z, x.cross(DVec3::Z)],
        };
        directions.into_iter().zip(axes).all(|(declared, axis)| declared.is_none_or(|declared| declared == axis))
    })
}

fn build_conversion(header: &Header, directions: [Option<DVec3>; 3]) -> Result<DMat3> {
    let mut axes = [DVec3::ZERO; 3];
    for (index, field) in POSITION.into_iter().enumerate() {
        let Some(direction) = directions[index] else {
            let cause = "missing direction: the other axes are not the default ones, so each needs one, \
                as in \"x (north)\", \"y (east)\", \"z (down)\"";
            return Err(header.problem(header.line, field, cause));
        };
        if axes.iter().any(|axis| axis.dot(direction) != 0.0) {
            return Err(header.problem(header.line, field, "its direction is parallel to that of another axis"));
        }
        axes[index] = direction;
    }
    Ok(DMat3::from_cols(axes[0], axes[1], axes[2]))
}

/// The defaults, seconds and Z up, would misread the logs of [`NED_PROGRAMS`].
fn check_known_programs(header: &Header, directions: [Option<DVec3>; 3]) -> Result<()> {
    let has_column = |name: &&str| header.titles.iter().any(|title| title.eq_ignore_ascii_case(name));
    let has_time_unit = header.column(Field::Time).is_some_and(|column| column.unit.is_some());
    for (program, unit, columns) in NED_PROGRAMS {
        if columns.iter().all(has_column) && !(has_time_unit && directions[2].is_some()) {
            let cause = format_args!(
                "the columns {columns:?} suggest a log from {program}, whose `z` points down and whose time is not in \
                seconds; name the time unit and the axes, as in \"timestamp [{unit}]\", \"x (north)\", \"y (east)\", \
                \"z (down)\""
            );
            return Err(Problem::new(header.line, cause));
        }
    }
    Ok(())
}

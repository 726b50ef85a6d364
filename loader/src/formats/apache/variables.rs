//! The names that scripts have for Apache's environment variables.

use crate::ruleset::unfit;
use carom_link::Refusal;

/// The script's variable for one of Apache's, whose names ignore case.
pub fn name_of(written: &str) -> String {
    format!("env.{}", written.to_ascii_lowercase().replace(['|', '}'], "_"))
}

/// The same, unless it is one that a module sets which carom does not have.
pub fn readable(written: &str) -> Result<String, Refusal> {
    let upper = written.to_ascii_uppercase();
    if upper == "HTTPS"
        || ["SCRIPT_UR", "SSL_", "GEOIP_", "MM_"].iter().any(|it| upper.starts_with(it))
    {
        return Err(unfit(format!("it does not know %{{ENV:{written}}}")));
    }
    Ok(name_of(written))
}

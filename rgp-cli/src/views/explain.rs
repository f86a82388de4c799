use rgp_analyze::Error;

use super::Request;

pub(super) fn render(_: &Request) -> Result<Option<String>, Error> {
    Ok(None)
}

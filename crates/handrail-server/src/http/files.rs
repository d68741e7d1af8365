//! Files into and out of an isolated desktop, streamed.

use axum::body::{Body, HttpBody as _};
use axum::extract::Request;
use axum::http::header;
use axum::response::IntoResponse as _;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt as _, stream};
use handrail_host::{Call, FileReader, check_file_size};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::answer::{self, Answer};
use super::asked::{BODY_TIME, RequestContext, stalled};
use super::on_disk;

#[derive(Serialize, JsonSchema)]
pub(super) struct Listing {
    files: Vec<ListedFile>,
}

#[derive(Serialize, JsonSchema)]
struct ListedFile {
    path: String,
    bytes: u64,
}

pub(super) fn list(asked: &RequestContext, call: &Call, _: Map<String, Value>) -> Answer {
    let files = asked
        .api
        .machines
        .of_session(&asked.session())
        .list_files(call, &asked.token, &asked.session())?
        .into_iter();
    let files = files.filter_map(|(path, bytes)| Some(ListedFile { path: path.to_str()?.into(), bytes }));
    Ok(answer::json(&Listing { files: files.collect() }))
}

/// A fence on the way breaks the connection short of its Content-Length.
pub(super) fn download(asked: RequestContext, _: Request) -> BoxFuture<'static, Answer> {
    Box::pin(async move {
        let open = |asked: &RequestContext, call: &Call| {
            asked.api.machines.of_session(&asked.session()).download(
                call,
                &asked.token,
                &asked.session(),
                asked.in_path("path"),
            )
        };
        let download = asked.work(&CancellationToken::new(), open).await??;
        let headers = [
            (header::CONTENT_TYPE, "application/octet-stream".into()),
            (header::CONTENT_DISPOSITION, "attachment".into()),
            (header::CONTENT_LENGTH, download.bytes_left().to_string()),
        ];
        let next = |mut download: Box<dyn FileReader>| {
            on_disk(move || {
                Ok(Some(download.next_chunk()?).filter(|it| !it.is_empty()).map(|it| (it, download)))
            })
        };
        Ok((headers, Body::from_stream(stream::try_unfold(download, next))).into_response())
    })
}

/// The file appears whole, or not at all.
pub(super) fn upload(asked: RequestContext, request: Request) -> BoxFuture<'static, Answer> {
    Box::pin(async move {
        check_file_size(request.body().size_hint().lower())?;
        let create = |asked: &RequestContext, call: &Call| {
            asked.api.machines.of_session(&asked.session()).upload(
                call,
                &asked.token,
                &asked.session(),
                asked.in_path("path"),
            )
        };
        let mut upload = asked.work(&CancellationToken::new(), create).await??;
        let mut chunks = request.into_body().into_data_stream();
        while let Some(chunk) = tokio::time::timeout(BODY_TIME, chunks.next()).await.map_err(|_| stalled())? {
            let chunk = chunk.map_err(|_| stalled())?;
            upload = on_disk(move || upload.write(&chunk).map(|()| upload)).await?;
        }
        Ok(answer::reply(&on_disk(move || upload.finish()).await?))
    })
}

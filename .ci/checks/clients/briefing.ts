import { BriefingDocument, type BriefingQuery, type BriefingQueryVariables } from "./generated/graphql";

async function brief(variables: BriefingQueryVariables): Promise<BriefingQuery> {
  const response = await fetch(`${process.env.TAILBOARD_URL}/graphql`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.TAILBOARD_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ query: BriefingDocument.toString(), variables }),
  });
  const { data, errors } = (await response.json()) as { data: BriefingQuery; errors?: unknown };
  if (errors) throw new Error(JSON.stringify(errors));
  return data;
}

brief({ text: process.argv[2] }).then((briefing) => console.log(JSON.stringify(briefing)));
